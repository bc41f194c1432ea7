"""`gitops-tui diff`."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from core.diff.values import ProjectDiff
from core.model.errors import GitopsError
from core.operations.diff import Diffs
from core.plan.values import Change
from tui.cli import diff_text, output
from tui.cli.arguments import patterns_in, selection_of
from tui.cli.task_json import highlights_json, task_json


def run(args: Namespace) -> int:
    diffs = Diffs(selection_of(args), patterns_in(args.only), patterns_in(args.exclude))
    try:
        diff = asyncio.run(
            diffs.against(args.project, args.against)
            if args.base is None
            else diffs.with_base(args.base)
        )
    except GitopsError as error:
        if args.output == "markdown":  # an empty comment would pass for no differences
            output.result(diff_text.markdown_failure(error))
        raise
    for notice in diff.all_notices:
        output.notice(f"notice: {notice}")
    for project in diff.projects:
        if project.error:
            side = f", in {project.base}" * project.error_in_base
            output.failure(project.error, f"{project.name}{side}")
    if args.output == "json":
        projects, settings = list(map(_project_json, diff.projects)), _settings_json(diff.settings)
        output.result_json({"version": 1, "projects": projects, "settings": settings})
    elif args.output == "markdown":
        output.result(diff_text.markdown_lines(diff, unfold=args.unfold))
    else:
        output.result(diff_text.text_lines(diff, unfold=args.unfold))
    return int(diff.differs) if diff.is_complete else 2


def _settings_json(changes: tuple[Change, ...]) -> list[dict[str, object]]:
    return [{"path": each.path, "live": each.live, "desired": each.desired} for each in changes]


def _project_json(project: ProjectDiff) -> dict[str, object]:
    if project.error:
        side = f"in {project.base}: " * project.error_in_base
        return {"name": project.name, "error": f"{side}{project.error}"}
    return {
        "name": project.name,
        "context": project.context,
        "revision": project.revision.commit,
        "ref": project.revision.ref,
        "uncommitted": project.revision.dirty,
        "base": project.base_revision.commit,
        "presence": project.presence,
        "built": project.built,
        "formerly": project.formerly,
        "settings": _settings_json(project.settings),
        "unknown": project.unknown,
        "dangers": [],
        "obstacles": [],
        "highlights": highlights_json(project.highlights),
        "tasks": list(map(task_json, project.tasks)),
    }
