"""`gitops-tui sync`, `prune` and `rollback`: one plan, one approval, one run."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from core.model.errors import GitopsError, Refused
from core.model.events import Outcome
from core.model.plan import DELETING, Action, Options, Plan
from core.plan.digest import what_moved
from core.plan.planner import NEEDS_NAME
from core.sync.execute import require_runnable
from core.workspace import Project, Proposal, Workspace
from tui.cli import output, plan_text
from tui.cli.approval import approve, require_writable
from tui.cli.plan import print_notices
from tui.cli.run_output import see_through
from tui.cli.session import each_project, has_terminal, options_of, with_workspace


def run(args: Namespace) -> int:
    if not args.dry_run:
        require_writable(args)
    if args.pause and not has_terminal():
        raise GitopsError("--pause needs a terminal to ask on")
    if getattr(args, "watch", False):
        from tui.cli.watch import run as watch

        return watch(args)
    return with_workspace(args, lambda workspace: _sync(args, workspace))


def _is_dry_run(args: Namespace, project: Project) -> bool:
    return bool(args.dry_run) or project.reader.project.dry_run_strategy != "none"


async def _sync(args: Namespace, workspace: Workspace) -> int:
    if args.command == "rollback" and len(workspace.projects) > 1:
        raise GitopsError("a rollback is for one project; choose it with --project")

    async def propose(project: Project) -> Proposal:
        options = await _options(args, project)
        proposal = await project.propose(options, verify=_is_dry_run(args, project))
        if NEEDS_NAME in proposal.plan.obstacles and not _is_dry_run(args, project):
            raise GitopsError(NEEDS_NAME)
        return proposal

    proposals, failed = await each_project(workspace, propose)
    codes = [2 if failed else 0]
    runnable: dict[Project, Proposal] = {}
    for project, proposal in proposals.items():
        plan, dry_run = proposal.plan, _is_dry_run(args, project)
        print_notices(project, plan)
        # Origins can cost a second build, and are for a reader who has yet to decide.
        shown = plan if args.yes or args.approve else await project.explained(proposal)
        output.result(plan_text.plan_lines(shown, verdicts=dry_run))
        if dry_run:
            codes.append(_dry_run_code(project, plan))
        else:
            runnable[project] = proposal
    if args.approve:
        _match_digests(args.approve, [proposal.plan for proposal in runnable.values()])
    for project, proposal in list(runnable.items()):
        try:
            project.reader.require_own_inventory()
            require_runnable(proposal.plan)
            if proposal.plan.has_work or proposal.let_go or args.yes or args.approve:
                await _approve(args, project, proposal.plan)
            else:
                del runnable[project]
        except Refused as refusal:
            output.failure(refusal, project.view.name if len(proposals) > 1 else None)
            codes.append(1)
            del runnable[project]
    # A prompt may have stood for an hour, so what was approved there is planned again.
    unattended = bool(args.yes or args.approve) and not any(
        project.view.protected and args.context != project.view.context for project in runnable
    )
    for project, proposal in runnable.items():
        project.start(
            proposal,
            pause=args.pause,
            wait=not args.no_wait,
            timeout=args.timeout,
            just_planned=unattended,
        )
    return max(*codes, await see_through(list(runnable)))


async def _options(args: Namespace, project: Project) -> Options:
    if args.command != "rollback":
        return options_of(args)
    target = args.to
    if target is None:
        records = [record for record in await project.history() if record.commit]
        current = records[0].commit if records and records[0].restorable else None
        good = (r for r in records[1:] if r.outcome is Outcome.SUCCEEDED and r.restorable)
        target = next((r.commit for r in good if r.commit != current and not r.partial), None)
    if not target:
        raise GitopsError("the history holds no earlier revision to restore; name one with --to")
    return replace(options_of(args), rollback_to=target)


def _dry_run_code(project: Project, plan: Plan) -> int:
    strategy = project.reader.project.dry_run_strategy
    cause = "" if strategy == "none" else f" (dry_run_strategy is {strategy})"
    output.result(f"Dry run{cause}: nothing was changed")
    return int(bool(plan.counts[Action.BLOCKED] or plan.counts[Action.UNKNOWN]))


def _match_digests(given: list[str], plans: list[Plan]) -> None:
    """One mismatch refuses every project."""
    for plan in plans:
        if plan.digest not in given:
            nearest = max(given, key=lambda each: sum(map(str.__eq__, each, plan.digest)))
            moved = what_moved(nearest, plan.digest)
            raise Refused(f"the plan of {plan.project} is not the approved digest's: {moved}")


async def _approve(args: Namespace, project: Project, plan: Plan) -> None:
    deletes = any(plan.counts[action] for action in DELETING)
    await approve(args, project, f"{plan.what.capitalize()} {plan.project}", deletes=deletes)
