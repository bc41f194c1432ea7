"""What the commands that talk to a cluster share."""

from __future__ import annotations

import asyncio
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from typing import TypeVar

from core.cluster.exec_plugin import TERMINAL_IS_FREE
from core.model.errors import GitopsError, as_failure
from core.model.plan import Options
from core.workspace import Project, Workspace
from tui.cli import output
from tui.cli.parser import selection_of

Result = TypeVar("Result")


def with_workspace(args: Namespace, command: Callable[[Workspace], Awaitable[int]]) -> int:
    def show_activity() -> None:
        output.status(next((p.view.activity for p in workspace.projects if p.view.activity), ""))

    async def main() -> int:
        try:
            await workspace.open()
            return await command(workspace)
        finally:
            await workspace.close()

    lend = TERMINAL_IS_FREE if has_terminal() else None
    workspace = Workspace(selection_of(args), on_change=show_activity, lend_terminal=lend)
    return asyncio.run(main())


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


async def each_project(
    workspace: Workspace, job: Callable[[Project], Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    """Side by side. One project's failure is reported, and does not stop the others."""
    done: dict[Project, Result] = {}
    failed: dict[Project, GitopsError] = {}
    projects = workspace.projects
    outcomes = await asyncio.gather(*map(job, projects), return_exceptions=True)
    for project, outcome in zip(projects, outcomes, strict=True):
        if isinstance(outcome, Exception):
            failed[project] = as_failure(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            done[project] = outcome
    alike = not done and len(set(map(str, failed.values()))) == 1
    for project, error in list(failed.items())[: 1 if alike else None]:
        output.failure(error, None if alike else project.view.name)
    return done, failed


def print_projects_json(
    described: list[dict[str, object]], failed: dict[Project, GitopsError]
) -> None:
    """A project that failed has `error` and nothing else, so that it cannot pass for empty."""
    if described:
        errors = [{"name": project.view.name, "error": str(e)} for project, e in failed.items()]
        output.result_json({"version": 1, "projects": [*described, *errors]})


def options_of(args: Namespace) -> Options:
    return Options(
        prune=not args.no_prune,
        prune_only=args.command == "prune" or getattr(args, "prune_only", False),
        hooks=not args.no_hooks,
        only=tuple(pattern for given in args.only for pattern in given.split(",")),
        exclude=tuple(pattern for given in args.exclude for pattern in given.split(",")),
        allow_dangerous=args.allow_dangerous,
        allow_replace=args.allow_replace,
        force_conflicts=args.force_conflicts,
        forget_helm_release=args.forget_helm_release,
        reclaim=args.reclaim,
    )
