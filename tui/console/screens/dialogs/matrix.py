"""A fleet at a glance: a row for each project, a column for each cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tui.console.screens.dialogs.dialog import Dialog
from tui.console.state.project import ProjectState
from tui.console.text.bars import hints
from tui.console.text.project_rows import details, worst_look
from tui.console.widgets.inputs import Field
from tui.console.widgets.table import Table
from tui.console.word_filter import passes
from tui.presentation.lines import BLANK, Line, shorten

_CELL = 15  # "[~ out of sync]"
_WIDEST_NAME = 24
_DETAIL_LINES = 3


class Matrix(Dialog):
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "step(1, 0)"),
        Binding("up", "step(-1, 0)"),
        Binding("pagedown", "step(10, 0)"),
        Binding("pageup", "step(-10, 0)"),
        Binding("right,tab", "step(0, 1)", priority=True),
        Binding("left,shift+tab", "step(0, -1)", priority=True),
    ]

    def __init__(
        self,
        projects: Callable[[], Sequence[ProjectState]],
        start: ProjectState,
        choose: Callable[[ProjectState], None],
    ) -> None:
        """`projects` come in running order, so the canary's column is the first."""
        super().__init__("Projects by clusters")
        self._projects, self._choose = projects, choose
        self._place = (start.status.view.name, start.status.view.context)
        self._cells: dict[tuple[str, str], ProjectState] = {}
        self._names: list[str] = []
        self._contexts: list[str] = []
        self._field, self._table = Field(), Table("cell", classes="body")
        self._table.can_focus, self._table.fixed_columns = False, 1

    def compose_body(self) -> ComposeResult:
        yield self._table

    def compose_controls(self) -> ComposeResult:
        self._field.placeholder = "type a name, a context or a state"
        yield self._field

    def update_controls(self, width: int) -> int:
        self._cells = {(p.status.view.name, p.status.view.context): p for p in self._projects()}
        kept = [*filter(self._matches, self._cells)]
        self._names = list(dict.fromkeys(name for name, _ in kept))
        self._contexts = list(dict.fromkeys(context for _, context in kept))
        if kept and (self._place[0] not in self._names or self._place[1] not in self._contexts):
            self._place = kept[0]
        return 1

    def _matches(self, key: tuple[str, str]) -> bool:
        state = worst_look(self._cells[key].status).word
        return passes(self._field.value, " ".join((*key, state)))

    def update_body(self, width: int, most: int) -> int:
        lead = min(max((len(name) for name, _ in self._cells), default=1), _WIDEST_NAME)
        columns = [("", lead), *((f" {shorten(c, _CELL - 1)}", _CELL) for c in self._contexts)]
        rows = [
            [[(shorten(name, lead), "")], *(self._cell(name, each) for each in self._contexts)]
            for name in self._names
        ]
        self._table.show(columns, rows)
        if rows:
            name, context = self._place
            row, column = self._names.index(name), self._contexts.index(context) + 1
            self._table.move_cursor(row=row, column=column)
        return 1 + len({name for name, _ in self._cells})

    def _cell(self, name: str, context: str) -> Line:
        project = self._cells.get((name, context))
        look = worst_look(project.status) if project else None
        text = f"{look.sign} {look.word}" if look else ""
        marked = f"[{text}]" if (name, context) == self._place else f" {text}"
        return [(marked, look.role if look else "")]

    def foot(self, width: int) -> list[Line]:
        project = self._cells.get(self._place) if self._names else None
        about = details(project.status, width) if project else []
        keys = hints([("↑↓←→", "move"), ("Enter", "open"), ("Esc", "close")], width)
        return [*[*about, *[BLANK] * _DETAIL_LINES][:_DETAIL_LINES], keys]

    def action_step(self, down: int, right: int) -> None:
        if self._names:
            name, context = self._place
            self._place = (_moved(self._names, name, down), _moved(self._contexts, context, right))

    def on_input_submitted(self) -> None:
        if self._names and (project := self._cells.get(self._place)):
            self.close()
            self._choose(project)


def _moved(among: list[str], current: str, by: int) -> str:
    return among[max(0, min(among.index(current) + by, len(among) - 1))]
