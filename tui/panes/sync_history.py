"""Who synced which revision, when, and with what result."""

from __future__ import annotations

from collections.abc import Hashable

from core.model.view import SyncRecord
from tui.presentation.signs import OUTCOMES
from tui.presentation.times import clock, span_of
from tui.project_status import ProjectStatus
from tui.widgets.lines import Line, prose, spread
from tui.widgets.viewport import ListView


class HistoryPane(ListView[SyncRecord]):
    title = "History"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status

    def update(self) -> None:
        if self.rows is not self.status.view.history:
            self.set_rows(self.status.view.history)

    def identity(self, row: SyncRecord) -> Hashable:
        return row.number

    def empty(self, width: int) -> list[Line]:
        return prose("No sync of this project is on record in the cluster.", width, "dim")

    def draw(self, row: SyncRecord, width: int) -> list[Line]:
        revision = f"{f'{row.ref}@' if row.ref else ''}{(row.commit or '')[:7]}"
        what = f"partial {row.what}" if row.partial else row.what
        left = [(f"#{row.number} ", "dim"), (f"{what} ", "title"), (revision, "accent")]
        when = f"{clock(row.started, self.status.now)}, {span_of(row.finished - row.started)}"
        lines: list[Line] = [spread(left, [(f" {row.outcome}", OUTCOMES[row.outcome])], width)]
        lines += prose(f"{when}, by {row.who}", width, "dim", 2)
        tally = ", ".join(f"{count} {action}" for action, count in row.counts.items() if count)
        if detail := row.message or tally:
            lines += prose(detail, width, "", 2)
        if not row.restorable:
            lines += prose("not restorable: its files were not committed", width, "warning", 2)
        return lines
