"""`gitops-tui sync --watch`."""

from __future__ import annotations

import asyncio
import time
from argparse import Namespace

from core.cluster.client import stop
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.workspace import Project, Run, Watching, Workspace
from core.plan.values import Plan
from core.sync.run_options import RunOptions
from tui.cli import output, plan_text
from tui.cli.approval import flags_of
from tui.cli.run_output import Printer, stopping_on_signals
from tui.cli.session import options_of, with_workspace


def run(args: Namespace) -> int:
    if not args.yes:
        raise Refused("--watch syncs without asking, so it needs --yes")
    if args.dry_run or args.pause or args.break_glass:
        raise GitopsError("--watch takes none of --dry-run, --pause and --break-glass")
    if args.allow_dangerous:
        output.notice("notice: --allow-dangerous has no effect with --watch")
    return with_workspace(args, lambda workspace: _watch(args, workspace))


async def _watch(args: Namespace, workspace: Workspace) -> int:
    options = replace(options_of(args), allow_dangerous=False)
    for project in workspace.projects:
        if not project.reader.config.is_fleet:  # where one bad context stops no other
            project.connect()
    stopped = asyncio.Event()

    def finish(resumable: bool) -> None:
        for project in workspace.projects:
            if project.run is not None:
                project.run.abort(resumable=True)
        stopped.set()

    def say(project: Project, text: str) -> None:
        output.notice(f"{time.strftime('%H:%M:%S')} [{workspace.title(project)}] {text}")

    def print_run(project: Project, plan: Plan, started: Run) -> None:
        say(project, f"{plan.revision}: {plan_text.summary(plan)}")
        Printer(started, f"[{workspace.title(project)}] ")

    run_options = RunOptions(wait=not args.no_wait, timeout=args.timeout)
    following = asyncio.create_task(
        workspace.follow(
            Watching(options, replace(flags_of(args), watching=True), run_options, say, print_run)
        )
    )
    reported = None
    with stopping_on_signals(finish, on_hang_up=stopped.set):
        try:
            while not stopped.is_set() or any(project.running for project in workspace.projects):
                if (error := workspace.config_error) is not None and error is not reported:
                    output.failure(reported := error)
                    output.notice("the last good config stays in force")
                if following.done():
                    following.result()
                await asyncio.sleep(0.2)
        finally:
            await stop([following])
    return 0
