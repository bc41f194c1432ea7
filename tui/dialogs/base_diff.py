"""The diff to another commit or another environment."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError, as_failure
from core.plan.values import Task
from tui.background import Background
from tui.dialogs.diffs import DiffsDialog
from tui.panes.summary import bullets, error_lines
from tui.panes.whole_plan import Diffs
from tui.presentation.base_diff import failure, heading, summary
from tui.presentation.lines import BLANK, Line, prose
from tui.project_screen import ProjectScreen


class _Changes(Diffs):
    titles = ("Base", "This one")

    def __init__(self, screen: ProjectScreen, background: Background) -> None:
        super().__init__(background, lambda: screen.diff.style, lambda t: asyncio.sleep(0, t))
        self._outcome: Diff | GitopsError | None = None
        self._firsts: dict[int, ProjectDiff] = {}

    async def read(self, compare: Callable[[], Awaitable[Diff]]) -> None:
        try:
            self._outcome = diff = await compare()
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


class BaseDiffDialog(DiffsDialog):
    def __init__(
        self,
        screen: ProjectScreen,
        background: Background,
        base: str,
        compare: Callable[[], Awaitable[Diff]],
    ) -> None:
        changes = _Changes(screen, background)
        super().__init__(screen, changes, background.start(changes.read(compare)))
        self.title = f"Compared with {base}"
