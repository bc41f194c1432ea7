"""One entry of the history, with its diff to the one before."""

from __future__ import annotations

import asyncio

from core.model.errors import as_failure
from core.records.values import SyncRecord
from tui.background import Background
from tui.dialogs.diffs import DiffsDialog
from tui.panes.summary import error_lines
from tui.panes.sync_history import record_lines
from tui.panes.whole_plan import Diffs
from tui.presentation.lines import BLANK, Line, prose
from tui.project_screen import ProjectScreen
from tui.widgets.bars import rule


class _Changes(Diffs):
    titles = ("Before", "After")

    def __init__(self, screen: ProjectScreen, background: Background, record: SyncRecord) -> None:
        super().__init__(background, lambda: screen.diff.style, lambda t: asyncio.sleep(0, t))
        self._screen, self._record = screen, record
        self._against: SyncRecord | None = None
        self._error: Exception | None = None
        self._read = False

    async def read(self) -> None:
        assert self._screen.project is not None
        try:
            self._against, self.tasks = await self._screen.project.inspector.changes_of(
                self._record
            )
        except Exception as error:
            self._error = error
        self._read = True

    def opening(self, width: int) -> list[Line]:
        record, against = self._record, self._against
        lines = [*record_lines(record, self._screen.status, width, 100), BLANK]
        if self._error:
            cause = error_lines(as_failure(self._error), width)
            return [*lines, *prose("? Its diff cannot be made", width, "warning"), *cause]
        if not self._read:
            return lines + prose("Building both commits…", width, "dim")
        title = f"Git against #{against.number}, {(against.commit or '')[:7]}" if against else "Git"
        lines.append(rule([(title, "title")], width))
        if not record.restorable or (against and not against.restorable):
            lines += prose("What was not committed is not shown.", width, "warning")
        return lines + ([] if self.tasks else prose("The objects are the same.", width, "dim"))


class PastSyncDialog(DiffsDialog):
    gives_way = True

    def __init__(self, screen: ProjectScreen, background: Background, record: SyncRecord) -> None:
        changes = _Changes(screen, background, record)
        super().__init__(screen, changes, background.start(changes.read()))
        self.title = f"{record.what.capitalize()} #{record.number}"

    def keys(self) -> list[tuple[str, str]]:
        status = self._screen.status
        back = [] if status.view.read_only else [(status.keys["rollback"], "roll back to it…")]
        return super().keys() + back
