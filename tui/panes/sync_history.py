"""Who synced which commit, when, with what result, and which objects that touched."""

from __future__ import annotations

from collections.abc import Hashable

from core.records.values import SyncRecord
from core.sync.events import Outcome
from tui.presentation.gate import how_it_passed
from tui.presentation.lines import BLANK, Line, packed, prose, spread, wrap
from tui.presentation.signs import ACTIONS, ENDINGS
from tui.presentation.times import clock, span_of
from tui.project_status import ProjectStatus
from tui.widgets.viewport import ListView

_MOST_OBJECTS = 6


def record_lines(record: SyncRecord, status: ProjectStatus, width: int, most: int) -> list[Line]:
    """`most` objects are named."""
    revision = f"{f'{record.ref}@' if record.ref else ''}{(record.commit or '')[:7]}"
    what = f"partial {record.what}" if record.partial else record.what
    commit, look = status.view.commits.get(record.commit or ""), ENDINGS[record.outcome]
    left = [(f"#{record.number} ", "dim"), (f"{what} ", "title"), (revision, "accent")]
    lines: list[Line] = [spread(left, [(f" {look.sign} {look.word}", look.role)], width)]
    indent = [("  ", "")]
    if commit:
        lines += wrap([(commit.subject, ""), (f"  {commit.author}", "dim")], width, indent)
    took = span_of(record.finished - record.started)
    lines += prose(
        f"{clock(record.started, status.now)} by {record.who}, in {took}", width, "dim", 2
    )
    details, failed = record.details, record.outcome is not Outcome.SUCCEEDED
    for text in how_it_passed(details):
        lines += prose(text, width, "warning", 2)
    tally = ", ".join(f"{count} {action}" for action, count in record.counts.items() if count)
    if (failed or not (details and details.touched)) and (record.message or tally):
        lines += prose(record.message or tally, width, look.role * failed, 2)
    if details and details.touched:
        named: list[Line] = [
            [
                (f"{ACTIONS[a].sign} ", ACTIONS[a].role),
                (f"{key.kind} ", "dim"),
                (key.name, ""),
            ]
            for a, key in details.touched[:most]
        ]
        if more := len(details.touched[most:]) + (details.unlisted or 0):
            named.append([(f"and {more} more", "dim")])
        lines += [[*indent, *row] for row in packed(named, width - 2)]
    if not record.restorable:
        why = (
            "it did not finish"
            if record.outcome is Outcome.INTERRUPTED
            else "its files were not committed"
        )
        lines += prose(f"not restorable: {why}", width, "warning", 2)
    return lines


class HistoryPane(ListView[SyncRecord]):
    title = "History"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status

    def update(self) -> None:
        if self.rows is not self.status.view.history:
            if self.cursor == 0:
                self.rows = ()  # at the top, the newest stay in sight
            self.set_rows(self.status.view.history)

    def identity(self, row: SyncRecord) -> Hashable:
        return row.number

    def empty(self, width: int) -> list[Line]:
        return prose("No sync of this project is on record in the cluster.", width, "dim")

    def draw(self, row: SyncRecord, width: int) -> list[Line]:
        return [*record_lines(row, self.status, width, _MOST_OBJECTS), BLANK]
