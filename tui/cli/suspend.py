"""`gitops-tui suspend` and `resume`."""

from __future__ import annotations

from argparse import Namespace

from core.operations.suspend import NoController, Suspend
from core.operations.workspace import Workspace, outcomes_of
from tui.cli import output
from tui.cli.approval import require_writable
from tui.cli.record_change import carry_out
from tui.cli.session import open_records, print_failures, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)

    async def command(workspace: Workspace) -> int:
        resumes = args.command == "resume"
        found, failed = await outcomes_of(
            {each: Suspend.prepare(each, resumes=resumes) for each in workspace.projects}
        )
        if found:  # among several, those without a controller were not meant
            failed = {
                p: error for p, error in failed.items() if not isinstance(error, NoController)
            }
        print_failures(workspace, failed)
        for each in found.values():
            if isinstance(each, str):
                output.result(each)
            else:
                await carry_out(args, each)
        return max((output.failure_code(error) for error in failed.values()), default=0)

    return with_workspace(args, command, opening=open_records)
