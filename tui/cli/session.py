"""What the commands that talk to a cluster share."""

from __future__ import annotations

import asyncio
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from core.cluster.exec_plugin import TERMINAL_IS_FREE
from core.config.values import Selection
from core.model.errors import GitopsError, as_failure
from core.model.text import some_of
from core.operations.workspace import Project, Proposal, Workspace
from core.plan.values import Options
from tui.cli import output
from tui.cli.parser import selection_of

Result = TypeVar("Result")


def with_workspace(
    args: Namespace,
    command: Callable[[Workspace], Awaitable[int]],
    selection: Selection | None = None,
) -> int:
    def show_activity() -> None:
        output.status(next((p.view.activity for p in workspace.projects if p.view.activity), ""))

    async def main() -> int:
        try:
            await workspace.open()
            return await command(workspace)
        finally:
            await workspace.close()

    lend = TERMINAL_IS_FREE if has_terminal() else None
    workspace = Workspace(
        selection or selection_of(args), on_change=show_activity, lend_terminal=lend
    )
    return asyncio.run(main())


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


async def each_project(
    workspace: Workspace, job: Callable[[Project], Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    """Side by side. One project's failure is reported, and does not stop the others."""
    return await outcomes_of(workspace, {project: job(project) for project in workspace.projects})


async def each_plan(
    workspace: Workspace, options: Options, job: Callable[[Project, Proposal], Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    plans = workspace.plan_all(
        lambda project, from_dependencies: project.propose(
            options, from_dependencies=from_dependencies
        )
    )

    async def with_plan(project: Project) -> Result:
        return await job(project, await plans[project])

    return await each_project(workspace, with_plan)


async def outcomes_of(
    workspace: Workspace, jobs: Mapping[Project, Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    done: dict[Project, Result] = {}
    failed: dict[Project, GitopsError] = {}
    outcomes = await asyncio.gather(*jobs.values(), return_exceptions=True)
    for project, outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, Exception):
            failed[project] = as_failure(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            done[project] = outcome
    alike: dict[str, list[Project]] = {}
    for project, error in failed.items():
        alike.setdefault(str(error), []).append(project)
    for projects in alike.values():
        names = some_of([workspace.title(project) for project in projects])
        everyone = len(projects) == len(workspace.projects)
        output.failure(failed[projects[0]], None if everyone else names)
    return done, failed


def print_projects_json(
    described: list[dict[str, object]], failed: dict[Project, GitopsError]
) -> None:
    """A project that failed has `error` and no content, so that it cannot pass for empty."""
    if described:
        errors = [{**name_json(project), "error": str(e)} for project, e in failed.items()]
        output.result_json({"version": 1, "projects": [*described, *errors]})


def name_json(project: Project) -> dict[str, object]:
    where = {"context": project.context} if project.reader.config.is_fleet else {}
    return {"name": project.view.name, **where}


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
        break_glass=getattr(args, "break_glass", None),
    )
