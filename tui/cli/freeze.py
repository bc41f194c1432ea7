"""`gitops-tui freeze`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.operations.freeze import LiftFreeze, SetFreeze
from core.operations.operation import Flags, grant
from core.operations.project import Project
from core.operations.workspace import Workspace
from tui.cli import output
from tui.cli.approval import require_writable
from tui.cli.session import each_project, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    if args.length is not None and (args.lift or not args.length):
        raise GitopsError("--for goes with --reason, and must be longer than 0s")

    async def change(project: Project) -> str:
        operation = await (
            LiftFreeze.prepare(project)
            if args.lift
            else SetFreeze.prepare(project, args.reason, args.length)
        )
        typed = Flags(yes=True, context=project.context)  # the command itself is the answer
        return await operation.run(grant(operation.requirements(typed))).result()

    async def command(workspace: Workspace) -> int:
        done, failed = await each_project(workspace, change)
        output.result([f"{p.view.name}  > {p.view.context}: {said}" for p, said in done.items()])
        return 2 if failed else 0

    return with_workspace(args, command)
