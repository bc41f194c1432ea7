"""Who synced which commit, when, with what result, and which objects that touched."""

from __future__ import annotations

from collections.abc import Hashable

from core.records.values import SyncRecord
from tui.console.state.project_status import ProjectStatus
from tui.console.text.history_lines import record_lines
from tui.console.widgets.views import ListView
from tui.presentation.lines import BLANK, Line, prose

_MOST_OBJECTS = 6


class HistoryPane(ListView[SyncRecord]):
    title = "History"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status

    def update(self) -> None:
        if self.rows is not self.status.view.history:
            if self.cursor == 0 and not self.has_focus:
                self.rows = ()  # at the top, the newest stay in sight
            self.set_rows(self.status.view.history)

    def go_to(self, record: SyncRecord) -> None:
        self.update()
        self.cursor = self.rows.index(record)

    def drawn_from(self) -> object:
        return self.status.view.commits

    def identity(self, row: SyncRecord) -> Hashable:
        return row.number

    def empty(self, width: int) -> list[Line]:
        return prose("No sync of this project is on record in the cluster.", width, "dim")

    def draw(self, row: SyncRecord, width: int) -> list[Line]:
        return [*record_lines(row, self.status, width, _MOST_OBJECTS), BLANK]
