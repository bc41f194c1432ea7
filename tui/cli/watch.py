"""`gitops-tui sync --watch`."""

from __future__ import annotations

import asyncio
import time
from argparse import Namespace
from dataclasses import replace

from core.cluster.client import stop
from core.model.errors import GitopsError, Refused
from core.model.plan import Options
from core.watch.loop import Agent
from core.workspace import Project, Proposal, Run, Workspace
from tui.cli import output, plan_text
from tui.cli.run_output import Printer, stopping_on_signals
from tui.cli.session import options_of, with_workspace


def run(args: Namespace) -> int:
    if not args.yes:
        raise Refused("--watch syncs without asking, so it needs --yes")
    if args.dry_run or args.pause:
        raise GitopsError("--watch takes neither --dry-run nor --pause")
    if args.allow_dangerous:
        output.notice("notice: --allow-dangerous has no effect with --watch")
    return with_workspace(args, lambda workspace: _watch(args, workspace))


async def _watch(args: Namespace, workspace: Workspace) -> int:
    options = replace(options_of(args), allow_dangerous=False)
    for project in workspace.projects:
        project.connect()
    stopped = asyncio.Event()

    def finish(resumable: bool) -> None:
        for project in workspace.projects:
            if project.run is not None:
                project.run.abort(resumable=True)
        stopped.set()

    following = asyncio.create_task(workspace.follow(options))
    agents: dict[Project, asyncio.Task[None]] = {}
    reported = None
    with stopping_on_signals(finish, on_hang_up=stopped.set):
        try:
            while not stopped.is_set() or any(project.running for project in workspace.projects):
                await stop([agents.pop(gone) for gone in agents.keys() - set(workspace.projects)])
                for new in (project for project in workspace.projects if project not in agents):
                    agents[new] = asyncio.create_task(_agent(args, new, options).run())
                if (error := workspace.config_error) is not None and error is not reported:
                    output.failure(reported := error)
                    output.notice("the last good config stays in force")
                for task in (following, *agents.values()):
                    if task.done():
                        task.result()
                await asyncio.sleep(0.2)
        finally:
            await stop([following, *agents.values()])
    return 0


def _agent(args: Namespace, project: Project, options: Options) -> Agent:
    def say(text: str) -> None:
        output.notice(f"{time.strftime('%H:%M:%S')} [{project.view.name}] {text}")

    def start(proposal: Proposal) -> Run:
        if project.view.protected and args.context != project.view.context:
            raise Refused(f'context "{project.view.context}" is protected; name it with --context')
        say(f"{proposal.plan.revision}: {plan_text.summary(proposal.plan)}")
        started = project.start(
            proposal, wait=not args.no_wait, timeout=args.timeout, just_planned=True
        )
        Printer(started, f"[{project.view.name}] ")
        return started

    return Agent(project, options, start, say)
