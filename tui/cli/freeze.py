"""`gitops-tui freeze`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.model.times import format_time
from core.operations.workspace import Project, Workspace
from tui.cli import output
from tui.cli.approval import require_writable
from tui.cli.session import each_project, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    if args.length is not None and (args.lift or not args.length):
        raise GitopsError("--for goes with --reason, and must be longer than 0s")

    async def change(project: Project) -> str:
        project.connect()
        if args.lift:
            return "the freeze is lifted" if await project.reviewer.lift() else "no freeze was set"
        freeze = await project.reviewer.freeze(args.reason, args.length)
        return f"frozen until {format_time(freeze.until) if freeze.until else 'it is lifted'}"

    async def command(workspace: Workspace) -> int:
        done, failed = await each_project(workspace, change)
        output.result([f"{p.view.name}  > {p.view.context}: {said}" for p, said in done.items()])
        return 2 if failed else 0

    return with_workspace(args, command)
