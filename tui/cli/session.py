"""What the commands that talk to a cluster share."""

from __future__ import annotations

import asyncio
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from core.config.values import Selection
from core.model.errors import GitopsError
from core.model.text import some_of
from core.operations.plan import plan_all
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import TERMINAL_IS_FREE, Workspace, outcomes_of
from core.plan.values import Options
from tui.cli import output
from tui.cli.arguments import patterns_in, selection_of

Result = TypeVar("Result")


def with_workspace(
    args: Namespace,
    command: Callable[[Workspace], Awaitable[int]],
    selection: Selection | None = None,
    *,
    opening: Callable[[Workspace], Awaitable[None]] = Workspace.open,
) -> int:
    def show_activity() -> None:
        output.status(next((p.view.activity for p in workspace.projects if p.view.activity), ""))

    async def main() -> int:
        try:
            await opening(workspace)
            for context, error in workspace.unreachable.items():
                output.failure(error, context)
            return max(await command(workspace), 2 if workspace.unreachable else 0)
        finally:
            await workspace.close()

    lend = TERMINAL_IS_FREE if has_terminal() else None
    workspace = Workspace(
        selection or selection_of(args), on_change=show_activity, lend_terminal=lend
    )
    return asyncio.run(main())


async def open_records(workspace: Workspace) -> None:
    """For a command that reads and writes records alone."""
    await workspace.open(needs_git=False)


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


async def each_project(
    workspace: Workspace, job: Callable[[Project], Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    return await reported(workspace, {project: job(project) for project in workspace.projects})


async def each_plan(
    workspace: Workspace, options: Options, job: Callable[[Sync], Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    plans = plan_all(workspace, options)

    async def with_plan(project: Project) -> Result:
        return await job(await plans[project])

    return await each_project(workspace, with_plan)


async def reported(
    workspace: Workspace, jobs: Mapping[Project, Awaitable[Result]]
) -> tuple[dict[Project, Result], dict[Project, GitopsError]]:
    done, failed = await outcomes_of(jobs)
    print_failures(workspace, failed)
    return done, failed


def print_failures(workspace: Workspace, failed: Mapping[Project, GitopsError]) -> None:
    alike: dict[str, list[Project]] = {}
    for project, error in failed.items():
        alike.setdefault(str(error), []).append(project)
    for projects in alike.values():
        names = some_of([workspace.title(project) for project in projects])
        everyone = len(projects) == len(workspace.projects)
        output.failure(failed[projects[0]], None if everyone else names)


def print_projects_json(
    workspace: Workspace, described: list[dict[str, object]], failed: dict[Project, GitopsError]
) -> None:
    """A project that failed has `error` and no content, so that it cannot pass for empty."""
    errors = [{**name_json(workspace, p), "error": str(e)} for p, e in failed.items()]
    whole = {"error": errors[0]["error"]} if errors and not described else {}
    output.result_json({"version": 1, "projects": [*described, *errors], **whole})


def name_json(workspace: Workspace, project: Project) -> dict[str, object]:
    where = {"context": project.context} if workspace.is_fleet else {}
    return {"name": project.view.name, **where}


def options_of(args: Namespace) -> Options:
    return Options(
        prune=not args.no_prune,
        prune_only=args.command == "prune" or getattr(args, "prune_only", False),
        hooks=not args.no_hooks,
        only=patterns_in(args.only),
        exclude=patterns_in(args.exclude),
        allow_dangerous=args.allow_dangerous,
        allow_replace=args.allow_replace,
        force_conflicts=args.force_conflicts,
        forget_helm_release=args.forget_helm_release,
        reclaim=args.reclaim,
        by_controller=args.by_controller,
        remove_surplus=args.remove_surplus,
        rollback_to=getattr(args, "to", None),
        break_glass=getattr(args, "break_glass", None),
    )
