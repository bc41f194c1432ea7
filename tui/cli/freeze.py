"""`gitops-tui freeze`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.operations.freeze import FreezeCluster, LiftFreeze, SetFreeze
from core.operations.meant import clusters_meant, open_meant
from core.operations.operation import Flags, Operation, grant
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.plan.values import RecordChange
from tui.cli import output
from tui.cli.approval import require_writable
from tui.cli.session import each_project, with_workspace


def run(args: Namespace) -> int:
    require_writable(args)
    if args.length is not None and (args.lift or not args.length):
        raise GitopsError("--for goes with --reason, and must be longer than 0s")
    if args.all and (args.project or args.name or args.namespace):
        raise GitopsError("--all is for the whole cluster; drop --project, --name and -n")

    async def change(project: Project) -> str:
        operation: Operation[RecordChange]
        if args.all:
            operation = await FreezeCluster.prepare(project, args.reason, args.length)
        elif args.lift:
            operation = await LiftFreeze.prepare(project)
        else:
            operation = await SetFreeze.prepare(project, args.reason, args.length)
        typed = Flags(yes=True, context=project.context)  # the command itself is the answer
        return await operation.run(grant(operation.requirements(typed))).result()

    async def opening(workspace: Workspace) -> None:
        if args.all:
            workspace.work_on(await clusters_meant(workspace))
        else:
            await open_meant(workspace, with_unsynced=True)

    async def command(workspace: Workspace) -> int:
        done, failed = await each_project(workspace, change)
        output.result([f"{p.view.name}  > {p.view.context}: {said}" for p, said in done.items()])
        return 2 if failed else 0

    return with_workspace(args, command, opening=opening)
