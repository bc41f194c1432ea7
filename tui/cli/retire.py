"""`gitops-tui retire`."""

from __future__ import annotations

from argparse import Namespace

from core.operations.retire import open_to_retire, plan_retiring
from core.operations.workspace import Workspace
from core.plan.values import Options
from tui.cli.session import with_workspace
from tui.cli.sync import check_flags, review_and_run


def run(args: Namespace) -> int:
    check_flags(args)
    options = Options(
        allow_dangerous=args.allow_dangerous,
        keep_objects=args.keep_objects,
        break_glass=args.break_glass,
    )

    async def command(workspace: Workspace) -> int:
        return await review_and_run(args, workspace, plan_retiring(workspace, options))

    return with_workspace(args, command, opening=open_to_retire)
