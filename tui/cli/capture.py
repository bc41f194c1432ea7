"""`gitops-tui capture`."""

from __future__ import annotations

from argparse import Namespace

from core.model.errors import GitopsError
from core.operations.capture import Capture, require_one_cluster_each
from core.operations.workspace import Workspace
from tui.cli import output
from tui.cli.arguments import patterns_in
from tui.cli.file_edits import carry_out
from tui.cli.session import with_workspace


def run(args: Namespace) -> int:
    only = patterns_in(args.only)

    async def command(workspace: Workspace) -> int:
        require_one_cluster_each(workspace)
        code, is_alone = 0, len(workspace.projects) == 1
        for project in workspace.projects:  # in turn, since two may edit one config
            try:
                capture = await Capture.prepare(project, only, commit=args.commit)
                code = max(code, await carry_out(args, capture, "No hand edits"))
            except GitopsError as error:
                output.failure(error, None if is_alone else workspace.title(project))
                code = max(code, output.failure_code(error))
        return code

    return with_workspace(args, command)
