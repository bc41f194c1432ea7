"""`gitops-tui restart`."""

from __future__ import annotations

from argparse import Namespace

from core.operations.restart import Restart
from core.operations.workspace import Workspace
from core.sync.run_options import RunOptions
from tui.cli import output
from tui.cli.approval import approve, require_writable
from tui.cli.results import see_through_restart
from tui.cli.session import with_workspace


def run(args: Namespace) -> int:
    if args.output == "json":
        output.keep_for_json()
    require_writable(args)
    if args.target.lower().startswith("jenkins/"):
        from tui.cli import jenkins

        return jenkins.restart(args)

    async def command(workspace: Workspace) -> int:
        restart = await Restart.prepare_named(workspace, args.target)
        plan = restart.write
        output.result(f"{plan.key}  > {plan.context}: {'; '.join(plan.impact)}")
        approval = await approve(args, restart, f"Restart {plan.key}")
        options = RunOptions(wait=not args.no_wait, timeout=args.timeout)
        return await see_through_restart(args, restart.project, restart.run(approval, options))

    return with_workspace(args, command)
