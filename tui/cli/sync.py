"""`gitops-tui sync`, `prune` and `rollback`: one plan, one approval, one run."""

from __future__ import annotations

import asyncio
from argparse import Namespace
from functools import partial

from core.cluster.client import stop, together
from core.model.errors import GitopsError
from core.model.structs import replace
from core.operations.workspace import Plans, Project, Proposal, Workspace, answered
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.reasons import Cause
from core.plan.values import Options
from core.sync.run_options import RunOptions
from tui.cli.approval import require_writable
from tui.cli.review import Review, is_dry_run
from tui.cli.run_output import listener, stopping_on_signals
from tui.cli.session import has_terminal, options_of, with_workspace


def run(args: Namespace) -> int:
    if not args.dry_run:
        require_writable(args)
    if args.pause and not has_terminal():
        raise GitopsError("--pause needs a terminal to ask on")
    if getattr(args, "plan", None):
        return _sync_saved(args)
    if getattr(args, "watch", False):
        from tui.cli.watch import run as watch

        return watch(args)
    return with_workspace(args, lambda workspace: _sync(args, workspace))


def _sync_saved(args: Namespace) -> int:
    from tui.cli.saved import Saved

    saved = Saved(args)
    args.yes, args.approve = False, args.approve or saved.digests

    async def command(workspace: Workspace) -> int:
        saved.require_projects(workspace)
        plans = workspace.plan_all(partial(saved.propose, verify=args.dry_run))
        await together(*plans.values())  # one that is stale refuses them all
        return await _run(args, workspace, plans)

    return with_workspace(args, command, saved.selection)


async def _sync(args: Namespace, workspace: Workspace) -> int:
    if args.command == "rollback" and len(workspace.projects) > 1:
        flags = (
            "--project and --context"
            if workspace.projects[0].reader.config.is_fleet
            else "--project"
        )
        raise GitopsError(f"a rollback is for one project; choose it with {flags}")

    async def propose(project: Project, from_dependencies: FromDependencies) -> Proposal:
        options, dry_run = await _options(args, project), is_dry_run(args, project)
        proposal = await project.propose(
            options, verify=dry_run, from_dependencies=from_dependencies
        )
        nameless = Cause.NEEDS_NAME.of()
        if nameless in proposal.plan.obstacles and not dry_run:
            raise GitopsError(str(nameless))
        return proposal

    return await _run(args, workspace, workspace.plan_all(propose))


async def _run(args: Namespace, workspace: Workspace, plans: Plans) -> int:
    rollout = workspace.rollout(
        RunOptions(not args.no_wait, args.pause, args.timeout), listener(workspace)
    )
    review = Review(args, workspace, rollout)
    may_ask = has_terminal() and any(project.view.protected for project in plans)
    # A question, or a list of digests, is about the whole fleet. --yes need wait for no cluster.
    unattended = args.yes and not args.dry_run and not may_ask
    first = await answered(plans) if unattended else plans
    await review.admit(first)
    if args.dry_run:
        return review.code

    async def admit_the_late() -> None:
        late = {project: task for project, task in plans.items() if project not in first}
        try:
            while late:
                await review.admit(batch := await answered(late))
                late = {project: task for project, task in late.items() if project not in batch}
        except Exception:
            rollout.abort(False)
            raise

    with stopping_on_signals(rollout.abort):
        admitting = asyncio.create_task(admit_the_late())
        try:
            went_well = await rollout.run()
            if admitting.done():
                admitting.result()
        finally:
            await stop([admitting, *plans.values()])
    return max(review.code, int(not went_well))


async def _options(args: Namespace, project: Project) -> Options:
    if args.command != "rollback":
        return options_of(args)
    return replace(options_of(args), rollback_to=args.to or await project.rollback_target())
