"""What is said of a diff between two builds, and of each of its projects."""

from __future__ import annotations

from core.diff.values import Diff, Presence, ProjectDiff
from core.model.text import counted
from core.plan.values import Action
from tui.presentation.lines import plain
from tui.presentation.plan import amount
from tui.presentation.signs import ACTIONS


def heading(project: ProjectDiff) -> str:
    presence = "" if project.presence is Presence.BOTH else f" ({project.presence} project)"
    revision = f"  {project.revision}" if project.revision.commit else ""
    return f"{project.name}{presence}{revision}  against {project.base}"


def failure(project: ProjectDiff) -> str:
    return f"{'The base' if project.error_in_base else 'It'} cannot be built"


def summary(diff: Diff) -> str:
    """It holds no outside text."""
    counts = ((action, diff.counts[action]) for action in ACTIONS if action is not Action.UNCHANGED)
    parts = [plain(amount(action, count)) for action, count in counts if count]
    for presence in (Presence.ADDED, Presence.REMOVED):
        if count := sum(project.presence is presence for project in diff.projects):
            parts.append(f"{counted(count, 'project')} {presence}")
    if diff.failed:
        parts.append(f"{counted(len(diff.failed), 'project')} failed")
    verdict = "Differences" if diff.is_complete else "Incomplete"
    text = f"{verdict}: {', '.join(parts)}" if parts else "No differences"
    if unbuilt := sum(not project.built for project in diff.projects):
        text += f" ({counted(unbuilt, 'project')} with the same inputs)"
    return text
