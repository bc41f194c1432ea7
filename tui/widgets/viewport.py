"""The two ways to look at more than fits: scrolled text, and a list with a cursor."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from tui.presentation.lines import BLANK, Line, fit, highlight, over, plain

T = TypeVar("T")
FAR = 10**9


class Viewport(ABC):
    title = ""
    takes_focus = False  # it has a cursor that actions refer to
    margin = 0

    def __init__(self) -> None:
        self.top = 0
        self.height = 1
        self.needle = ""

    @abstractmethod
    def window(self, width: int, height: int, focused: bool) -> list[Line]:
        """Exactly `height` lines of `width` cells. The last column is the scroll bar."""

    @abstractmethod
    def move(self, by: int) -> None: ...

    @abstractmethod
    def jump(self, direction: int) -> bool:
        """To the next match, or the next change. False when there is none."""

    @abstractmethod
    def text(self) -> str:
        """What to copy."""

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.height - 1))

    def click(self, y: int) -> None:
        return

    def search(self, text: str) -> None:
        self.needle = text.lower()
        if text:
            self.jump(0)

    def _framed(self, lines: list[Line], shown: int, total: int, width: int) -> list[Line]:
        lines = [*lines, *[fit(BLANK, width - 1)] * (self.height - len(lines))]
        thumb = range(0)
        if shown < total:
            size = max(1, self.height * shown // total)
            start = round((self.height - size) * self.top / (total - shown))
            thumb = range(start, start + size)
        return [[*line, ("┃" if y in thumb else " ", "border")] for y, line in enumerate(lines)]


def _around(start: int, direction: int, count: int) -> list[int]:
    """Every position once, from `start` on. Direction 0 goes forward and includes `start`."""
    return [(start + direction + n * (direction or 1)) % count for n in range(count)]


class TextView(Viewport):
    margin = 1
    follows = False  # it stays at the end while text arrives, until scrolled up

    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()
        self.stops: Sequence[int] = ()  # where changes begin
        self._at_end = True
        self._found: int | None = None

    def update(self, width: int) -> None:
        """Brings `lines` up to date."""

    def pinned(self, width: int) -> list[Line]:
        """Rows above the text that do not scroll."""
        return []

    def window(self, width: int, height: int, focused: bool) -> list[Line]:
        pinned = [fit(line, width) for line in self.pinned(width - 1)[: height - 1]]
        self.height = height = height - len(pinned)
        self.update(width - 1)
        self.top = self._last if self.follows and self._at_end else min(self.top, self._last)
        shown = self.lines[self.top : self.top + height]
        fitted = [highlight(fit(line, width - 1), self.needle) for line in shown]
        return pinned + self._framed(fitted, height, len(self.lines), width)

    @property
    def _last(self) -> int:
        return max(0, len(self.lines) - self.height)

    def move(self, by: int) -> None:
        self.top = max(0, min(self.top + by, self._last))
        self._at_end = self.top == self._last
        self._found = None

    def jump(self, direction: int) -> bool:
        here = self.top if self._found is None else self._found
        if self.needle:
            order = _around(here, direction, len(self.lines))
            found = next((y for y in order if self._matches(y)), None)
        elif direction < 0:
            found = next((y for y in reversed(self.stops) if y < self.top), None)
        else:  # what is in sight already needs no jump
            below = self.top + max(1, self.height - 4) if self.top < self._last else FAR
            found = next((y for y in self.stops if y >= below), None)
        if found is not None:
            self.move(found - self.top)
            self._found = found
        return found is not None

    def _matches(self, y: int) -> bool:
        # A match may go on in the next row, behind that row's indent.
        row = plain(self.lines[y]).lower()
        rest = plain(self.lines[y + 1][1:]).lower() if y + 1 < len(self.lines) else ""
        return self.needle in row + rest[: len(self.needle) - 1]

    def text(self) -> str:
        return "\n".join(plain(line).rstrip() for line in self.lines)


class ListView(Viewport, Generic[T]):
    """Draws only the rows on screen. The cursor stays on its row while the list changes."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[T] = ()
        self.cursor = 0
        self._row_at: list[int] = []

    @abstractmethod
    def draw(self, row: T, width: int) -> list[Line]: ...

    @abstractmethod
    def identity(self, row: T) -> Hashable: ...

    def height_of(self, row: T, width: int) -> int:
        return len(self.draw(row, width))

    def selectable(self, row: T) -> bool:
        return True

    def update(self) -> None:
        """Brings `rows` up to date, through `set_rows`."""

    def empty(self, width: int) -> list[Line]:
        return []

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def set_rows(self, rows: Sequence[T]) -> None:
        current, was = self.current, self.cursor
        self.rows = rows
        if current is not None:
            wanted = self.identity(current)
            self.cursor = next((n for n, r in enumerate(rows) if self.identity(r) == wanted), was)
            if self.top:
                self.top = max(0, self.top + self.cursor - was)
        self.move(0)

    def move(self, by: int) -> None:
        target = max(0, min(self.cursor + by, len(self.rows) - 1))
        down, up = range(target, len(self.rows)), range(min(target, len(self.rows) - 1), -1, -1)
        ways = (up, down) if by < 0 else (down, up)
        self.cursor = next((n for way in ways for n in way if self.selectable(self.rows[n])), 0)

    def page(self, direction: int) -> None:
        self.move(direction * max(1, len(set(self._row_at)) - 1))

    def click(self, y: int) -> None:
        if 0 <= y < len(self._row_at):
            self.move(self._row_at[y] - self.cursor)

    def jump(self, direction: int) -> bool:
        for n in _around(self.cursor, direction, len(self.rows)):
            if self.selectable(self.rows[n]) and self.is_stop(self.rows[n]):
                self.cursor = n
                return True
        return False

    def is_stop(self, row: T) -> bool:
        return self.needle in self._text_of(row).lower()

    def text(self) -> str:
        return "" if self.current is None else self._text_of(self.current)

    def _text_of(self, row: T) -> str:
        lines = (plain(line).strip() for line in self.draw(row, 4000))
        return "\n".join(re.sub(" {20,}", "  ", line) for line in lines)

    def window(self, width: int, height: int, focused: bool) -> list[Line]:
        self.height = height
        self.update()
        self._row_at = []
        if not self.rows:
            hint: list[Line] = [
                fit([(" ", ""), *line], width - 1) for line in self.empty(width - 2)
            ]
            return self._framed(hint[:height], 0, 0, width)
        self._scroll_to_cursor(width - 2)
        lines: list[Line] = []
        for n in range(self.top, len(self.rows)):
            if len(lines) >= height:
                break
            for y, drawn in enumerate(self.draw(self.rows[n], width - 2)):
                here = n == self.cursor and y == 0 and (focused or self.takes_focus)
                line: Line = fit([(">" if here else " ", "key"), *drawn], width - 1)
                if here:
                    line = over(line, "cursor" if focused else "cursor_idle")
                lines.append(highlight(line, self.needle))
                self._row_at.append(n)
        del self._row_at[height:]
        return self._framed(lines[:height], len(set(self._row_at)), len(self.rows), width)

    def _scroll_to_cursor(self, width: int) -> None:
        def highest_top(last: int) -> int:
            room = self.height
            for n in range(last, -1, -1):
                room -= self.height_of(self.rows[n], width)
                if room < 0:
                    return min(n + 1, last)
            return 0

        first = self.cursor
        while first and not self.selectable(self.rows[first - 1]):
            first -= 1  # its heading comes along
        self.top = max(min(self.top, first), highest_top(self.cursor))
        if self.top + self.height > len(self.rows):
            self.top = min(self.top, highest_top(len(self.rows) - 1))
