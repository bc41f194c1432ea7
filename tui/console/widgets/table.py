"""A table whose cells are lines of text, and change in place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from rich.text import Text
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from tui.console.host import host_of
from tui.presentation.lines import Line

Columns = Sequence[tuple[str, int]]  # each one's title and width
Cells = Sequence[Line]


class Table(DataTable[Text], inherit_bindings=False):
    def __init__(self, cursor: Literal["row", "cell"], classes: str = "") -> None:
        super().__init__(
            cursor_type=cursor,
            cell_padding=0,
            classes=classes,
            cursor_foreground_priority="css",
            cursor_background_priority="css",
        )
        self._made_for: object = None
        self._shown: list[Cells] = []

    def show(self, columns: Columns, rows: Sequence[Cells]) -> None:
        """Touches only the cells that changed, so an idle console sends nothing."""
        painter = host_of(self).painter
        if self._made_for != (columns, painter) or len(rows) < len(self._shown):
            self._made_for, self._shown = (columns, painter), []
            self.clear(columns=True)
            for title, width in columns:
                self.add_column(painter.text([(title, "")], width), width=width + 1)
        for y, (old, new) in enumerate(zip(self._shown, rows, strict=False)):
            for x in range(len(new)) if old is not new else ():
                if old[x] != new[x]:
                    self.update_cell_at(Coordinate(y, x), painter.text(new[x], columns[x][1]))
        for new in rows[len(self._shown) :]:
            self.add_row(*(painter.text(c, w) for c, (_, w) in zip(new, columns, strict=True)))
        self._shown = list(rows)
