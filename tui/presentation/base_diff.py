"""What is said of a diff between two builds, and of each of its projects."""

from __future__ import annotations

import json
from collections.abc import Iterable

from core.diff.values import Diff, Presence, ProjectDiff
from core.model.text import counted
from core.plan.values import Action, Change
from tui.presentation.lines import plain
from tui.presentation.plan import amount
from tui.presentation.signs import ACTIONS


def heading(project: ProjectDiff) -> str:
    presence = "" if project.presence is Presence.BOTH else f" ({project.presence} project)"
    presence += f" (renamed from {project.formerly})" if project.formerly else ""
    revision = f"  {project.revision}" if project.revision.commit else ""
    return f"{project.name}{presence}{revision}  against {project.base}"


def settings_lines(changes: Iterable[Change]) -> list[str]:
    def worded(value: object) -> str:
        return "not set" if value is None else json.dumps(value, ensure_ascii=False)

    return [f"~ setting  {c.path}: {worded(c.live)} -> {worded(c.desired)}" for c in changes]


def remarks_on(project: ProjectDiff) -> list[str]:
    """What differs in it beside its objects, or may."""
    return [*settings_lines(project.settings), *(f"? unknown  {why}" for why in project.unknown)]


def failure(project: ProjectDiff) -> str:
    return f"{'The base' if project.error_in_base else 'It'} cannot be built"


def summary(diff: Diff) -> str:
    """It holds no outside text."""
    counts = ((action, diff.counts[action]) for action in ACTIONS if action is not Action.UNCHANGED)
    parts = [plain(amount(action, count)) for action, count in counts if count]
    for presence in (Presence.ADDED, Presence.REMOVED):
        if count := sum(project.presence is presence for project in diff.projects):
            parts.append(f"{counted(count, 'project')} {presence}")
    if renamed := sum(bool(project.formerly) for project in diff.projects):
        parts.append(f"{counted(renamed, 'project')} renamed")
    if settings := len(diff.settings) + sum(len(project.settings) for project in diff.projects):
        parts.append(f"{counted(settings, 'setting')} changed")
    if unknown := sum(bool(project.unknown) for project in diff.projects):
        parts.append(f"{counted(unknown, 'project')} with unknown changes")
    if diff.failed:
        parts.append(f"{counted(len(diff.failed), 'project')} failed")
    verdict = "Differences" if diff.is_complete else "Incomplete"
    text = f"{verdict}: {', '.join(parts)}" if parts else "No differences"
    if unbuilt := sum(not (project.built or project.is_worth_showing) for project in diff.projects):
        text += f" ({counted(unbuilt, 'project')} with the same inputs)"
    if diff.left_out:
        text += f" (and {counted(diff.left_out, 'changed object')} not selected)"
    return text
