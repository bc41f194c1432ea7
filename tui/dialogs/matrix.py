"""A fleet at a glance: a row for each project, a column for each cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from core.health.values import HealthState
from core.session.values import Link
from tui.dialogs.typed_choice import TypedChoice
from tui.presentation.lines import BLANK, Line, fit, over, prose, shorten, spread
from tui.presentation.signs import HEALTH, Look
from tui.project_screen import ProjectScreen
from tui.project_status import ProjectStatus
from tui.widgets.bars import hints

_CELL = 16  # "[= out of sync]" and a gap
_WIDEST_NAME = 24
_DETAIL_LINES = 3
_STEPS = {"down": (1, 0), "up": (-1, 0), "pagedown": (10, 0), "pageup": (-10, 0)}
_STEPS |= {"right": (0, 1), "tab": (0, 1), "left": (0, -1), "shift+tab": (0, -1)}


def cell_look(status: ProjectStatus) -> Look:
    if status.link is Link.DISCONNECTED:
        return Look("?", "unreachable", "bad")
    if status.current and status.health[HealthState.DEGRADED]:
        return HEALTH[HealthState.DEGRADED]
    if status.state.role == "good" and status.health[HealthState.PROGRESSING]:
        return HEALTH[HealthState.PROGRESSING]
    return status.state


class Matrix(TypedChoice):
    title = "Projects by clusters"

    def __init__(
        self,
        screens: Callable[[], Sequence[ProjectScreen]],
        start: ProjectScreen,
        details: Callable[[ProjectScreen, int], list[Line]],
        choose: Callable[[ProjectScreen], None],
    ) -> None:
        """`screens` come in running order, so the canary's column is the first."""
        super().__init__()
        self._screens, self._details, self._choose = screens, details, choose
        self._name, self._context = start.status.view.name, start.status.view.context
        self._top = self._left = 0
        self.narrow()

    def tick(self) -> None:
        self.narrow()  # states change, and can be typed

    def narrow(self) -> None:
        self._cells = {(s.status.view.name, s.status.view.context): s for s in self._screens()}
        self._all_names = list(dict.fromkeys(name for name, _ in self._cells))
        words = self.field.text.lower().split()
        kept = [key for key in self._cells if all(self._matches(key, word) for word in words)]
        self._names = list(dict.fromkeys(name for name, _ in kept))
        self._contexts = list(dict.fromkeys(context for _, context in kept))
        if kept and (self._name not in self._names or self._context not in self._contexts):
            self._name, self._context = kept[0]

    def _matches(self, key: tuple[str, str], word: str) -> bool:
        return any(word in text.lower() for text in (*key, cell_look(self._cells[key].status).word))

    @property
    def _screen(self) -> ProjectScreen | None:
        return self._cells.get((self._name, self._context)) if self._names else None

    def rows(self, width: int, most: int) -> list[Line]:
        if not self._names:
            return prose("Nothing matches.", width, "dim")
        lead = min(max(map(len, self._all_names)), _WIDEST_NAME) + 1
        across, down = max(1, (width - lead) // _CELL), max(1, most - 2)
        column, row = self._contexts.index(self._context), self._names.index(self._name)
        self._left = max(
            0, min(self._left, column, len(self._contexts) - across), column - across + 1
        )
        self._top = max(0, min(self._top, row, len(self._names) - down), row - down + 1)
        contexts = self._contexts[self._left : self._left + across]
        titles = (fit([(f" {shorten(each, _CELL - 2)}", "title")], _CELL) for each in contexts)
        lines: list[Line] = [[(" " * lead, ""), *(span for title in titles for span in title)]]
        for name in self._names[self._top : self._top + down]:
            cells = (span for context in contexts for span in self._cell(name, context))
            lines.append([*fit([(shorten(name, lead - 1), "")], lead), *cells])
        place = f"project {row + 1} of {len(self._names)}, "
        place += f"cluster {column + 1} of {len(self._contexts)}"
        return [*lines, spread(BLANK, [(place, "dim")], width)][:most]

    def _cell(self, name: str, context: str) -> Line:
        screen = self._cells.get((name, context))
        look = cell_look(screen.status) if screen else Look("", "", "")
        text = shorten(f"{look.sign} {look.word}", _CELL - 2)
        if (name, context) == (self._name, self._context):
            return fit(over([(f"[{text}]", look.role)], "cursor"), _CELL)
        return fit([(f" {text}", look.role)], _CELL)

    def foot(self, width: int) -> list[Line]:
        details = self._details(self._screen, width) if self._screen else []
        details = [*details[:2], *details[2:][-1:], *[BLANK] * _DETAIL_LINES][:_DETAIL_LINES]
        return [*details, hints([("↑↓←→", "move"), ("Enter", "open"), ("Esc", "close")], width)]

    def moved(self, key: str) -> bool:
        if key in _STEPS and self._names:
            down, right = _STEPS[key]
            self._name = _moved(self._names, self._name, down)
            self._context = _moved(self._contexts, self._context, right)
            return True
        return False

    def chosen(self) -> Callable[[], None] | None:
        return partial(self._choose, self._screen) if self._screen else None


def _moved(among: list[str], current: str, by: int) -> str:
    return among[max(0, min(among.index(current) + by, len(among) - 1))]
