"""`gitops-tui abort`."""

from __future__ import annotations

from argparse import Namespace

from core.model.text import some_of
from core.operations.abort import Abort
from core.operations.meant import open_meant
from core.operations.workspace import Workspace
from tui.cli import output
from tui.cli.approval import require_writable
from tui.cli.record_change import carry_out
from tui.cli.session import each_project, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)

    async def command(workspace: Workspace) -> int:
        found, failed = await each_project(workspace, lambda p: Abort.prepare(p, args.reason or ""))
        aborts = list(filter(None, found.values()))
        if not (aborts or failed):
            output.result(f"No run of {some_of([p.view.name for p in found])} is under way")
        for abort in aborts:
            await carry_out(args, abort)
        return 2 if failed else 0

    return with_workspace(args, command, opening=open_meant)
