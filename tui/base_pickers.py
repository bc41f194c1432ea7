"""Asks what to compare with: another commit, or another environment."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from core.diff.values import Diff
from core.model.errors import GitopsError
from tui.console import Console
from tui.dialogs.base_diff import BaseDiffDialog
from tui.dialogs.picker import Choice, Picker

_COMMITS = {"HEAD": "what is not committed", "HEAD~": "the last commit too"}


def commit_picker(console: Console) -> Picker:
    assert console.workspace is not None
    diffs = console.workspace.diffs

    async def offers() -> dict[str, str]:
        forks = [f"{name}..." for name in await diffs.branches()]
        return dict.fromkeys(forks, "where this branch left it") | _COMMITS

    return _picker(console, "Compare with a branch, tag or commit", offers, diffs.with_base)


def environment_picker(console: Console) -> Picker:
    workspace, project = console.workspace, console.screen.project
    assert workspace is not None and project is not None
    own = project.label

    async def offers() -> dict[str, str]:
        labels = (other.label for other in workspace.projects)
        folders = await workspace.diffs.folders_beside(project)
        return {name: "project" for name in labels if name != own} | dict.fromkeys(folders, "")

    title = f"Compare {own} with a folder or a project"
    return _picker(console, title, offers, partial(workspace.diffs.against, own))


def _picker(
    console: Console,
    title: str,
    offers: Callable[[], Awaitable[dict[str, str]]],
    compare: Callable[[str], Awaitable[Diff]],
) -> Picker:
    def choice(name: str, detail: str = "") -> Choice:
        def show() -> None:
            console.open(
                BaseDiffDialog(console.screen, console.background, name, partial(compare, name))
            )

        return Choice(name, lambda _: [[(name, ""), (f"  {detail}", "dim")]], show)

    async def fill() -> None:
        with suppress(GitopsError):  # a name can still be typed
            picker.offer([choice(*offer) for offer in (await offers()).items()])

    picker = Picker(title, [], typed=choice)
    console.background.start(fill())
    return picker
