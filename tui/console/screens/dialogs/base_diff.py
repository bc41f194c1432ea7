"""The diff to another commit or another environment."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError, as_failure
from core.plan.values import Task
from tui.console.screens.dialogs.diffs import Changes, DiffsDialog
from tui.console.text.diff_layout import Style
from tui.console.text.summary import bullets, error_lines
from tui.presentation.base_diff import failure, heading, summary
from tui.presentation.lines import BLANK, Line, prose


class _Changes(Changes):
    titles = ("Base", "This one")

    def __init__(self, style: Style, compare: Callable[[], Awaitable[Diff]]) -> None:
        super().__init__(style)
        self._compare = compare
        self._outcome: Diff | GitopsError | None = None
        self._firsts: dict[int, ProjectDiff] = {}

    async def read(self) -> None:
        try:
            self._outcome = diff = await self._compare()
        except Exception as error:
            self._outcome = as_failure(error)
            return
        self.tasks = [task for project in diff.projects for task in project.changed]
        self._firsts = {id(each.changed[0]): each for each in diff.projects if each.changed}

    def opening(self, width: int) -> list[Line]:
        if (diff := self._outcome) is None:
            return prose("Building both sides…", width, "dim")
        if isinstance(diff, GitopsError):
            return error_lines(diff, width)
        lines = prose(summary(diff), width, "title" if diff.is_complete else "warning")
        lines += [*bullets(diff.notices, width, "warning", "!"), BLANK]
        for project in diff.projects:
            if project.is_worth_showing and not project.changed:
                lines += prose(heading(project), width, "accent")
            if project.error:
                lines += prose(failure(project), width, "bad") + error_lines(project.error, width)
        return lines

    def lead_in(self, task: Task, width: int) -> list[Line]:
        project = self._firsts.get(id(task))
        return prose(heading(project), width, "accent") if project else []


def base_diff_dialog(
    base: str, style: Style, compare: Callable[[], Awaitable[Diff]]
) -> DiffsDialog:
    return DiffsDialog(f"Compared with {base}", _Changes(style, compare))
