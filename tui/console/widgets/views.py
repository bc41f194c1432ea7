"""The two ways to look at more than fits: scrolled text, and a list with a cursor.

Both use Textual's line API, so only the lines in sight are drawn. A pane derives from one of them.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.console.host import host_of
from tui.console.last_seen import LastSeen
from tui.presentation.lines import BLANK, Line, fit, highlight, over, plain

T = TypeVar("T")
FAR = 10**9


class View(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    title = ""
    takes_focus = False  # it has a cursor that actions refer to

    class Clicked(Message):
        def __init__(self, view: View) -> None:
            super().__init__()
            self.view = view

    def __init__(self) -> None:
        super().__init__(id=self.title.lower() or None)
        self.needle = ""
        self.area = Size(0, 0)  # without the scroll bar; empty until it has been on screen
        self._wanted_top: int | None = None
        self._in_sight: tuple[int, list[Line]] | None = None
        self._on_screen: dict[int, Line] = {}

    def measure(self) -> int:
        """Brings the content up to date, and returns its height."""
        raise NotImplementedError

    def lines_from(self, top: int) -> list[Line]:
        """Those in sight when it is scrolled to `top`."""
        raise NotImplementedError

    def move(self, by: int) -> None:
        raise NotImplementedError

    def page(self, direction: int) -> None:
        raise NotImplementedError

    def jump(self, direction: int) -> bool:
        """To the next match, or the next change. False when there is none."""
        raise NotImplementedError

    def text(self) -> str:
        """What to copy."""
        raise NotImplementedError

    def search(self, text: str) -> None:
        self.needle = text.lower()
        if text:
            self.jump(0)
        self.refresh()

    @property
    def top(self) -> int:
        """The first line in sight. It may be set before the content is measured."""
        return round(self.scroll_y) if self._wanted_top is None else self._wanted_top

    @top.setter
    def top(self, line: int) -> None:
        self._wanted_top = max(0, line)

    def redraw(self) -> None:
        """Repaints only the lines that changed, so an idle console sends nothing."""
        if self.area:
            self._lay_out()
            for y in range(self.area.height):
                if self._line_at(y) != self._on_screen.get(y):
                    self.refresh(Region(0, y, self.area.width, 1))

    def _lay_out(self) -> None:
        self.virtual_size = Size(self.area.width, max(self.measure(), self.area.height))
        top, self._wanted_top, self._in_sight = self.top, None, None
        if (top := min(top, self.max_scroll_y)) != self.scroll_y:
            self.scroll_to(y=top, animate=False, force=True)

    def _line_at(self, y: int) -> Line:
        if self._in_sight is None or self._in_sight[0] != self.top:
            self._in_sight = (self.top, self.lines_from(self.top))
        lines = self._in_sight[1]
        return lines[y] if y < len(lines) else BLANK

    def render_lines(self, crop: Region) -> list[Strip]:
        # A Resize event comes only after the first paint at the new size.
        if (area := self.scrollable_content_region.size) != self.area and area:
            self.area = area
            self._lay_out()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        self._on_screen[y] = line = self._line_at(y)
        line = highlight(fit(line, self.area.width), self.needle) if self.needle else line
        return host_of(self).painter.strip(line, self.area.width)

    def on_click(self) -> None:
        self.post_message(self.Clicked(self))


def _around(start: int, direction: int, count: int) -> list[int]:
    """Every position once, from `start` on. Direction 0 goes forward and includes `start`."""
    return [(start + direction + n * (direction or 1)) % count for n in range(count)]


class TextView(View):
    follows = False  # it stays at the end while text arrives, until scrolled up

    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()
        self.stops: Sequence[int] = ()  # where changes begin
        self.at_end = True
        self._pinned: list[Line] = []
        self._found: int | None = None

    def update(self, width: int) -> None:
        """Brings `lines` up to date."""

    def pinned(self, width: int) -> list[Line]:
        """Rows above the text that do not scroll."""
        return []

    @property
    def height(self) -> int:
        return max(1, self.area.height - len(self._pinned))

    @property
    def last_top(self) -> int:
        return max(0, len(self.lines) - self.height)

    def measure(self) -> int:
        self._pinned = self.pinned(self.area.width)[: self.area.height - 1]
        self.update(self.area.width)
        if self.follows and self.at_end:
            self.top = self.last_top
        return len(self._pinned) + len(self.lines)

    def lines_from(self, top: int) -> list[Line]:
        return [*self._pinned, *self.lines[top : top + self.height]]

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.follows:  # the wheel and the scroll bar do not come through `move`
            self.at_end = round(new_value) >= self.last_top

    def move(self, by: int) -> None:
        self.top = min(self.top + by, self.last_top)
        self.at_end = self.top == self.last_top
        self._found = None

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.height - 1))

    def jump(self, direction: int) -> bool:
        here = self.top if self._found is None else self._found
        if self.needle:
            order = _around(here, direction, len(self.lines))
            found = next((y for y in order if self._has_match(y)), None)
        elif direction < 0:
            found = next((y for y in reversed(self.stops) if y < self.top), None)
        else:  # what is in sight already needs no jump
            below = self.top + max(1, self.height - 4) if self.top < self.last_top else FAR
            found = next((y for y in self.stops if y >= below), None)
        if found is not None:
            self.move(found - self.top)
            self._found = found
        return found is not None

    def _has_match(self, y: int) -> bool:
        # A match may go on in the next row, behind that row's indent.
        row = plain(self.lines[y]).lower()
        rest = plain(self.lines[y + 1][1:]).lower() if y + 1 < len(self.lines) else ""
        return self.needle in row + rest[: len(self.needle) - 1]

    def text(self) -> str:
        return "\n".join(plain(line).rstrip() for line in self.lines)


class ListView(View, Generic[T]):
    """The cursor stays on its row while the list changes."""

    one_line_rows = False  # then a row need not be drawn to know its height

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[T] = ()
        self.cursor = 0
        self._starts: Sequence[int] = (0,)  # the first line of each row, and the end of the last
        self._rows_seen, self._cursor_seen = LastSeen(), LastSeen()

    def draw(self, row: T, width: int) -> list[Line]:
        raise NotImplementedError

    def identity(self, row: T) -> Hashable:
        raise NotImplementedError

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
            if self.top and self.one_line_rows:
                self.top += self.cursor - was
        self.move(0)

    def measure(self) -> int:
        self.update()
        if self.one_line_rows:
            self._starts = range(len(self.rows) + 1)
        elif self._rows_seen.changed(self.rows, self.area.width, self.drawn_from()):
            heights = (len(self.draw(row, self.area.width - 1)) for row in self.rows)
            self._starts = [0, *accumulate(heights)]
        if self.rows and self._cursor_seen.changed(self.cursor, len(self.rows), *self.area):
            first = self.cursor
            while first and not self.selectable(self.rows[first - 1]):
                first -= 1  # its heading comes along
            lowest = self._starts[self.cursor + 1] - self.area.height
            self.top = min(max(self.top, lowest), self._starts[first])
        return self._starts[-1]

    def drawn_from(self) -> object:
        """What the rows' heights depend on, besides the rows and the width."""
        return None

    def _row_at(self, line: int) -> int:
        return bisect_right(self._starts, line) - 1

    def lines_from(self, top: int) -> list[Line]:
        width, height = self.area
        if not self.rows:
            return [[(" ", ""), *line] for line in self.empty(width - 1)]
        focused, first = self.screen.focused is self, self._row_at(top)
        lines: list[Line] = []
        for n in range(first, min(len(self.rows), self._row_at(top + height) + 1)):
            for y, drawn in enumerate(self.draw(self.rows[n], width - 1)):
                if n == self.cursor and y == 0 and (focused or self.takes_focus):
                    role = "cursor" if focused else "cursor_idle"
                    lines.append(over(fit([(">", "key"), *drawn], width), role))
                else:
                    lines.append([(" ", ""), *drawn])
        return lines[top - self._starts[first] :]

    def move(self, by: int) -> None:
        target = max(0, min(self.cursor + by, len(self.rows) - 1))
        down, up = range(target, len(self.rows)), range(min(target, len(self.rows) - 1), -1, -1)
        ways = (up, down) if by < 0 else (down, up)
        self.cursor = next((n for way in ways for n in way if self.selectable(self.rows[n])), 0)

    def page(self, direction: int) -> None:
        in_sight = self._row_at(self.top + self.area.height - 1) - self._row_at(self.top)
        self.move(direction * max(1, in_sight))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (place := event.get_content_offset(self)) is not None:
            row = self._row_at(self.top + place.y)
            self.move(row - self.cursor if row < len(self.rows) else 0)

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
