"""A list to choose from by typing: the command palette, themes and projects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from tui.dialogs.typed_choice import TypedChoice
from tui.presentation.lines import Line, plain, prose
from tui.widgets.bars import hints
from tui.widgets.viewport import ListView

_IN_NAME = 2  # the last rank at which the typed words stand in a name
_MOVES = {"down": 1, "tab": 1, "up": -1, "shift+tab": -1, "pagedown": 10, "pageup": -10}


class Choice(NamedTuple):
    name: str
    lines: Callable[[int], list[Line]]
    then: Callable[[], None]


class _Choices(ListView[Choice]):
    def draw(self, row: Choice, width: int) -> list[Line]:
        return row.lines(width)

    def identity(self, row: Choice) -> Hashable:
        return row.name

    def empty(self, width: int) -> list[Line]:
        return prose("Nothing matches.", width, "dim")


def _rank(choice: Choice, query: str) -> int | None:
    name = choice.name.lower()
    text = " ".join((name, *map(plain, choice.lines(200)))).lower()
    letters = iter(name)
    tests = (
        name == query,
        name.startswith(query),
        all(word in name for word in query.split()),
        all(word in text for word in query.split()),
        all(letter in letters for letter in query),
    )
    return tests.index(True) if any(tests) else None


class Picker(TypedChoice):
    def __init__(
        self,
        title: str,
        choices: Sequence[Choice],
        start: int = 0,
        typed: Callable[[str], Choice] | None = None,
    ) -> None:
        """With `typed`, any text can be chosen."""
        super().__init__()
        self.title, self._choices, self._typed = title, choices, typed
        self._list = _Choices()
        self._list.rows, self._list.cursor = choices, start

    def offer(self, choices: Sequence[Choice]) -> None:
        self._choices = choices
        self.narrow()

    def rows(self, width: int, most: int) -> list[Line]:
        # As tall as the whole list, so that the box holds still while one types.
        tall = sum(len(choice.lines(width - 1)) for choice in self._choices) + bool(self._typed)
        return self._list.window(width + 1, min(most, tall, 24), True)

    def foot(self, width: int) -> list[Line]:
        return [hints([("↑↓", "move"), ("Enter", "choose"), ("Esc", "close")], width)]

    def narrow(self) -> None:
        query = self.field.text.lower().strip()
        ranks = ((_rank(choice, query), n) for n, choice in enumerate(self._choices))
        ranked = sorted((rank, n) for rank, n in ranks if rank is not None)
        rows, text = [self._choices[n] for _, n in ranked], self.field.text.strip()
        if self._typed and text and all(text != choice.name for choice in rows):
            rows.insert(sum(rank <= _IN_NAME for rank, _ in ranked), self._typed(text))
        self._list.rows, self._list.cursor = rows, 0

    def moved(self, key: str) -> bool:
        self._list.move(_MOVES.get(key, 0))
        return key in _MOVES

    def chosen(self) -> Callable[[], None] | None:
        return self._list.current.then if self._list.current else None
