"""`gitops-tui sync`, `prune` and `rollback`: one plan, one approval, one run."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from core.approval import Approval, refusals, require_approved_digests, require_runnable
from core.model.errors import GitopsError, Refused
from core.model.pace import Pace
from core.model.plan import Action, Options, Plan
from core.model.reasons import Cause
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
        nameless = Cause.NEEDS_NAME.of()
        if nameless in proposal.plan.obstacles and not _is_dry_run(args, project):
            raise GitopsError(str(nameless))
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
    require_approved_digests(args.approve or (), (each.plan for each in runnable.values()))
    approvals: dict[Project, Approval] = {}
    for project, proposal in runnable.items():
        plan = proposal.plan
        try:
            project.reader.require_own_inventory()
            require_runnable(refusals(plan))
            if plan.has_work or args.yes or args.approve:
                what = f"{plan.what.capitalize()} {plan.project}"
                approvals[project] = await approve(args, project, plan, what)
        except Refused as refusal:
            output.failure(refusal, project.view.name if len(proposals) > 1 else None)
            codes.append(1)
    # Another project's prompt may have stood for an hour.
    waited = any(approval.asked for approval in approvals.values()) or (
        len(approvals) < len(runnable) and has_terminal()
    )
    pace = Pace(not args.no_wait, args.pause, args.timeout, plan_again=waited)
    for project, approval in approvals.items():
        project.start(runnable[project], approval, pace)
    return max(*codes, await see_through(list(approvals)))


async def _options(args: Namespace, project: Project) -> Options:
    if args.command != "rollback":
        return options_of(args)
    return replace(options_of(args), rollback_to=args.to or await project.rollback_target())


def _dry_run_code(project: Project, plan: Plan) -> int:
    strategy = project.reader.project.dry_run_strategy
    cause = "" if strategy == "none" else f" (dry_run_strategy is {strategy})"
    output.result(f"Dry run{cause}: nothing was changed")
    return int(bool(plan.counts[Action.BLOCKED] or plan.counts[Action.UNKNOWN]))
