"""`gitops-tui sync --watch`."""

from __future__ import annotations

import asyncio
import time
from argparse import Namespace

from core.concurrency import stop
from core.model.errors import GitopsError, Refused
from core.operations.operation import Run
from core.operations.project import Project
from core.operations.watch.loop import Watching, watch
from core.operations.workspace import Workspace
from core.plan.values import Plan
from core.sync.run_options import RunOptions
from tui.cli import output
from tui.cli.approval import flags_of
from tui.cli.run_output import Printer, stopping_on_signals
from tui.cli.session import options_of, with_workspace
from tui.presentation.plan import summary


def run(args: Namespace) -> int:
    if not args.yes:
        raise Refused("--watch syncs without asking, so it needs --yes")
    if args.dry_run or args.pause or args.break_glass:
        raise GitopsError("--watch takes none of --dry-run, --pause and --break-glass")
    if args.output == "json":
        raise GitopsError("--watch does not end, so it has no result for -o json")
    if args.allow_dangerous:
        output.notice("notice: --allow-dangerous has no effect with --watch")
    return with_workspace(args, lambda workspace: _watch(args, workspace))


async def _watch(args: Namespace, workspace: Workspace) -> int:
    stopped = asyncio.Event()

    def finish(resumable: bool) -> None:
        for project in workspace.projects:
            if project.run is not None:
                project.run.abort(resumable=True)
        stopped.set()

    def say(project: Project | None, text: str) -> None:
        title = f"[{workspace.title(project)}] " if project else ""
        output.notice(f"{time.strftime('%H:%M:%S')} {title}{text}")

    def print_run(project: Project, plan: Plan, started: Run) -> None:
        say(project, f"{plan.revision}: {summary(plan)}")
        Printer(started, f"[{workspace.title(project)}] ")

    run_options = RunOptions(wait=not args.no_wait, timeout=args.timeout)
    watching = Watching(
        options_of(args), flags_of(args), run_options, say, print_run, _report_config
    )
    following = asyncio.create_task(watch(workspace, watching))
    following.add_done_callback(lambda _: stopped.set())
    with stopping_on_signals(finish, on_hang_up=stopped.set):
        try:
            await stopped.wait()
            while not following.done() and any(each.running for each in workspace.projects):
                await asyncio.sleep(0.2)
            if following.done():
                following.result()
        finally:
            await stop([following])
    return 0


def _report_config(error: GitopsError) -> None:
    output.failure(error)
    output.notice("the last good config stays in force")
