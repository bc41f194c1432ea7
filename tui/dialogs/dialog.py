"""A box over the panes that takes every key while it is open."""

from __future__ import annotations

from collections.abc import Callable

from core.model.text import counted
from tui.presentation.lines import Line, crop, fit, shorten, width_of
from tui.widgets.bars import hints
from tui.widgets.field import Press
from tui.widgets.last_seen import LastSeen
from tui.widgets.viewport import FAR, TextView

_WIDEST = 104
_MOVES = {"down": 1, "up": -1, "home": -FAR, "end": FAR, "j": 1, "k": -1, "g": -FAR, "G": FAR}
_PAGES = {"pagedown": 1, "pageup": -1, "space": 1}


class Dialog:
    """A fixed head, a body that scrolls, and a fixed foot."""

    title = ""
    border = "accent"
    gives_way = False  # a key that it has no use for closes it, and then does its usual work

    def __init__(self) -> None:
        self.closed = False
        # When the user could first see what it now asks. None: not yet.
        self.seen_at: float | None = None
        self.scroll = TextView()
        self._body_seen = LastSeen()

    def head(self, width: int) -> list[Line]:
        return []

    def body(self, width: int) -> list[Line]:
        return []

    def foot(self, width: int) -> list[Line]:
        return [hints([("Esc", "close")], width)]

    def content(self) -> object:
        """The body is laid out again when this is replaced."""
        return None

    def tick(self) -> None:
        """Called before each frame."""

    def close(self) -> None:
        self.closed = True

    def paste(self, text: str) -> None:
        return

    def press(self, press: Press) -> bool:
        """False when the key is not for the dialog, which then gives way to it."""
        if press.cancels or press.key in ("enter", "q", "?"):
            self.close()
            return True
        return self.scrolled(press) or not self.gives_way

    def was_seen_before(self, press: Press) -> bool:
        """False for a key that was typed ahead, at something not yet on the screen."""
        return self.seen_at is not None and press.time >= self.seen_at

    def scrolled(self, press: Press) -> bool:
        if press.key in _MOVES:
            self.scroll.move(_MOVES[press.key])
        elif press.key in _PAGES:
            self.scroll.page(_PAGES[press.key])
        return press.key in _MOVES or press.key in _PAGES

    def rows(self, width: int, most: int) -> list[Line]:
        """The body's visible lines. One cell wider than the text, for the scroll bar."""
        if self._body_seen.changed(self.content(), width):
            self.scroll.lines = self.body(width)
        shown = min(most, len(self.scroll.lines))
        return self.scroll.window(width + 1, shown, True) if shown else []

    def box(self, width: int, height: int) -> list[Line]:
        width = width if width <= 80 else min(width - 4, _WIDEST)
        inner = width - 4
        foot = self.foot(inner)[-(height - 5) :]
        head = self.head(inner)[: max(0, height - 6 - len(foot))]
        rows = self.rows(inner, height - 3 - len(foot) - len(head) - bool(head))
        below = len(self.scroll.lines) - self.scroll.top - len(rows)

        def rule(left: str, label: Line, right: str) -> Line:
            line = [(f"{left}─", self.border), *label, ("─" * width, self.border)]
            return [*crop(line, 0, width - 1), (right, self.border)]

        def framed(line: Line) -> Line:
            return [("│ ", self.border), *fit(line, inner + 1), ("│", self.border)]

        title = [(f" {shorten(self.title, inner - 2)} ", "title")]
        more = [(f" ↓ {counted(below, 'more line')} ", "warning")] if below > 0 else []
        return [
            rule("╭", fit(title, width_of(title)), "╮"),
            *map(framed, head),
            *([framed(())] if head and rows else []),
            *map(framed, rows),
            rule("├", more, "┤"),
            *map(framed, foot),
            rule("╰", (), "╯"),
        ]


class TextDialog(Dialog):
    def __init__(self, title: str, lines: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self.title, self._lines = title, lines

    def body(self, width: int) -> list[Line]:
        return self._lines(width)
