"""The table of the home screen: one row for each project."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rich.segment import Segment
from textual.strip import Strip

from tui.console.host import host_of
from tui.console.last_seen import LastSeen
from tui.console.state.project import ProjectState
from tui.console.text.project_rows import (
    Row,
    cells_of,
    fitted_cell,
    fitted_columns,
    rank_of,
    troubles,
)
from tui.console.widgets.table import Cells, Table
from tui.console.word_filter import passes
from tui.presentation.lines import plain, width_of
from tui.presentation.signs import Look

_MARK = 2  # cells for the cursor's sign and the selection's


class _Known:
    """What is worked out from one project's status, kept until that changes."""

    def __init__(self, project: ProjectState) -> None:
        self.project = project
        self._seen, self._cells_seen = LastSeen(), LastSeen()

    def update(self) -> None:
        status = self.project.status
        run = status.own_run.seen if status.own_run else -1
        if self._seen.changed(status.view, status.link, run, int(status.now // 30), status.turn):
            self.row: Row = cells_of(status)
            self.widths = {title: width_of(cell) for title, cell in self.row.items()}
            self.troubles = troubles(status)
            self.ranks = [*map(rank_of, self.troubles)]
            words = (*map(plain, self.row.values()), *(look.word for look in self.troubles))
            self.words = " ".join((*words, *status.view.images))

    def cells(self, columns: Sequence[tuple[str, int]], mark: str) -> Cells:
        if self._cells_seen.changed(self.row, str(columns), mark):
            self._cells: Cells = [
                [(mark, "key")],
                *(fitted_cell(title, self.row[title], width) for title, width in columns),
            ]
        return self._cells


def _last_run_first(known: _Known) -> float:
    history = known.project.status.view.history
    return -history[0].finished if history else 0.0


_ORDERS: dict[str, Callable[[_Known], Any]] = {
    "the worst first": lambda known: [*known.ranks, 99],
    "by name": lambda known: known.project.status.view.name,
    "by context": lambda known: known.project.status.view.context,
    "the latest run first": _last_run_first,
}


class ProjectsTable(Table):
    def __init__(self) -> None:
        super().__init__("row")
        self.filter = ""
        self.order = next(iter(_ORDERS))
        self.selected: set[ProjectState] = set()
        self.listed: list[ProjectState] = []
        # The cursor stays on this one while the rows move. Until it is chosen, it is on the first.
        self.chosen: ProjectState | None = None
        self._known: dict[ProjectState, _Known] = {}

    @property
    def current(self) -> ProjectState | None:
        return self.chosen if self.chosen in self.listed else next(iter(self.listed), None)

    @property
    def troubles(self) -> list[list[Look]]:
        """Of every project, whether or not the filter keeps it."""
        return [known.troubles for known in self._known.values()]

    def render_line(self, y: int) -> Strip:
        """Adds the cursor's sign. As a cell, each move of it would have every row drawn anew."""
        strip = super().render_line(y)
        row = y - self.header_height + self.scroll_offset.y
        if y < self.header_height or row != self.cursor_row or not self.listed:
            return strip
        sign = Segment(">", host_of(self).painter.style("key cursor"))
        return Strip([sign, *strip.crop(1)], strip.cell_length)

    def move(self, by: int) -> None:
        if current := self.current:
            at = self.listed.index(current) + by
            self.chosen = self.listed[max(0, min(at, len(self.listed) - 1))]

    def set_filter(self, text: str) -> None:
        self.filter = text.strip()

    def next_order(self) -> None:
        orders = [*_ORDERS]
        self.order, self.chosen = orders[(orders.index(self.order) + 1) % len(orders)], None

    def show_projects(self, projects: Sequence[ProjectState], width: int) -> None:
        self._known = {each: self._known.get(each) or _Known(each) for each in projects}
        self.selected &= self._known.keys()
        for known in self._known.values():
            known.update()
        kept = [known for known in self._known.values() if passes(self.filter, known.words)]
        kept.sort(key=_ORDERS[self.order])
        self.listed = [known.project for known in kept]
        columns = fitted_columns(self._needs(), width - _MARK - 2)
        marks = (" x" * (each in self.selected) for each in self.listed)
        rows = [known.cells(columns, mark) for known, mark in zip(kept, marks, strict=True)]
        self.show([("", _MARK), *columns], rows)
        if (current := self.current) and self.cursor_row != (row := self.listed.index(current)):
            self.move_cursor(row=row)

    def _needs(self) -> dict[str, int]:
        every = self._known.values()
        needs = {
            title: max(k.widths[title] for k in every) for k in [*every][:1] for title in k.row
        }
        if len({known.project.status.view.context for known in every}) < 2:
            needs.pop("Context", None)
        return {t: need for t, need in needs.items() if need or t not in ("By", "Waits", "Images")}
