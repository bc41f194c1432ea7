"""Asks what to compare with: another commit, or another environment."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial

from core.diff.values import Diff
from core.operations.project import Project
from core.operations.workspace import Workspace
from tui.console.screens.dialogs.base_diff import base_diff_dialog
from tui.console.screens.dialogs.picker import Picker, name_picker
from tui.console.text.diff_layout import Style

_COMMITS = {"HEAD": "what is not committed", "HEAD~": "the last commit too"}


def commit_picker(workspace: Workspace, style: Style) -> Picker:
    diffs = workspace.diffs

    async def offers() -> dict[str, str]:
        forks = [f"{name}..." for name in await diffs.branches()]
        return dict.fromkeys(forks, "where this branch left it") | _COMMITS

    return _picker("Compare with a branch, tag or commit", style, offers, diffs.with_base)


async def other_environments(workspace: Workspace, project: Project) -> dict[str, str]:
    labels = (other.label for other in workspace.projects if other.label != project.label)
    folders = await workspace.diffs.folders_beside(project)
    return dict.fromkeys(labels, "project") | dict.fromkeys(folders, "")


def environment_picker(workspace: Workspace, project: Project, style: Style) -> Picker:
    own, offers = project.label, partial(other_environments, workspace, project)
    caption = f"Compare {own} with a folder or a project"
    return _picker(caption, style, offers, partial(workspace.diffs.against, own))


def _picker(
    caption: str,
    style: Style,
    offers: Callable[[], Awaitable[dict[str, str]]],
    compare: Callable[[str], Awaitable[Diff]],
) -> Picker:
    return name_picker(
        caption, offers, lambda name: base_diff_dialog(name, style, partial(compare, name))
    )
