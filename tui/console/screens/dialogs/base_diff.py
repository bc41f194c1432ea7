"""The diff to another commit or another environment."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError, as_failure
from core.plan.values import Task
from tui.console.screens.dialogs.diffs import Changes, DiffsDialog
from tui.console.text.diff_layout import Style
from tui.console.text.highlight_lines import highlight_lines, same_lines
from tui.console.text.summary import bullets, error_lines
from tui.presentation.base_diff import failure, heading, remarks_on, settings_lines, summary
from tui.presentation.folding import Folding, folded
from tui.presentation.highlights import of_several
from tui.presentation.lines import BLANK, Line, prose


class _Changes(Changes):
    titles = ("Base", "This one")

    def __init__(self, style: Style, compare: Callable[[], Awaitable[Diff]]) -> None:
        super().__init__(style)
        self._compare = compare
        self._outcome: Diff | GitopsError | None = None
        self._firsts: dict[int, ProjectDiff] = {}
        self._foldings: dict[ProjectDiff, Folding] = {}

    async def read(self) -> None:
        try:
            self._outcome = await self._compare()
        except Exception as error:
            self._outcome = as_failure(error)
        self.fold()

    def fold(self) -> None:
        if isinstance(diff := self._outcome, Diff):
            changed = (each for each in diff.projects if each.changed)
            self._foldings = {p: folded(p.changed, unfold=not self.style.folded) for p in changed}
            self.tasks = [task for each in self._foldings.values() for task in each.rest]
            self._firsts = {id(f.rest[0]): p for p, f in self._foldings.items() if f.rest}

    def opening(self, width: int) -> list[Line]:
        if (diff := self._outcome) is None:
            return prose("Building both sides…", width, "dim")
        if isinstance(diff, GitopsError):
            return error_lines(diff, width)
        lines = prose(summary(diff), width, "title" if diff.is_complete else "warning")
        highlights = of_several([(each.name, each.highlights) for each in self._foldings])
        unfold = "F" if self.style.folded else None
        lines += highlight_lines(highlights, list(self._foldings.values()), width, unfold)
        lines += [*bullets(diff.notices, width, "warning", "!"), BLANK]
        if diff.settings:
            lines += prose("the config", width, "accent")
            lines += prose("\n".join(settings_lines(diff.settings)), width, "warning", 2)
        for project in diff.projects:
            remarks = remarks_on(project)
            if remarks or (project.is_worth_showing and not project.changed):
                lines += prose(heading(project), width, "accent")
            lines += [line for text in remarks for line in prose(text, width, "warning", 2)]
            if project.error:
                lines += prose(failure(project), width, "bad") + error_lines(project.error, width)
        for project, folding in self._foldings.items():
            if folding.same:
                lines += prose(heading(project), width, "accent")
                lines += [*(row for same in folding.same for row in same_lines(same, width)), BLANK]
        return lines

    def lead_in(self, task: Task, width: int) -> list[Line]:
        project = self._firsts.get(id(task))
        return prose(heading(project), width, "accent") if project else []


class _Dialog(DiffsDialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("F", "fold")]

    def __init__(self, caption: str, changes: _Changes) -> None:
        super().__init__(caption, changes)
        self._compared = changes

    def action_fold(self) -> None:
        changes = self._compared
        changes.style = changes.style._replace(folded=not changes.style.folded)
        changes.fold()

    def keys(self) -> list[tuple[str, str]]:
        return [*super().keys(), ("F", "unfold" if self._compared.style.folded else "fold")]


def base_diff_dialog(
    base: str, style: Style, compare: Callable[[], Awaitable[Diff]]
) -> DiffsDialog:
    return _Dialog(f"Compared with {base}", _Changes(style, compare))
