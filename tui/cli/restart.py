"""`gitops-tui restart`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.operations.workspace import Project, Workspace
from core.sync.restart import workload_key
from core.sync.run_options import RunOptions
from tui.cli import output
from tui.cli.approval import approve, require_writable
from tui.cli.run_output import see_through
from tui.cli.session import with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    if args.target.lower().startswith("jenkins/"):
        from tui.cli import jenkins

        return jenkins.restart(args)

    async def command(workspace: Workspace) -> int:
        project = only_project(workspace)
        plan = await project.propose_restart(workload_key(args.target, project.reader.namespace))
        output.result(f"{plan.key}  > {plan.context}: {'; '.join(plan.impact)}")
        approval = await approve(args, project, plan, f"Restart {plan.key}")
        started = project.restart(
            plan, approval, RunOptions(wait=not args.no_wait, timeout=args.timeout)
        )
        return await see_through(started)

    return with_workspace(args, command)


def only_project(workspace: Workspace) -> Project:
    """Any project will do, provided that they all mean the same place."""
    places = {(each.reader.client, each.reader.namespace) for each in workspace.projects}
    if len(places) > 1:
        raise GitopsError("the config's projects differ in context or namespace; use --project")
    workspace.projects[0].connect()
    return workspace.projects[0]
