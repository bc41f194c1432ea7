"""Turns frames into what a terminal must be sent: only the rows that changed.

Textual's compositor takes several times as long for the same rows, and a key would wait for it.
"""

from __future__ import annotations

import os

from rich.cells import cell_len

from themes.choice import colour_system
from themes.loader import Theme
from tui.presentation.lines import Line, fit, plain

_PLAIN = "\x1b[0m"
_ASCII = str.maketrans("│─╭╮╰╯└├┤┬┼┃█━╌…→·↑↓", "|-+++++++++###.~>-^v")


def to_ascii(text: str) -> str:
    """Keeps the width, so that columns stay in line."""
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(_ASCII))


class Canvas:
    def __init__(self, *, unicode: bool = True) -> None:
        self.frame: list[Line] = []  # what the terminal shows
        self._unicode = unicode
        self._colours = colour_system()
        self._colourless = bool(os.environ.get("NO_COLOR"))
        self._theme: Theme | None = None
        self._codes: dict[str, str] = {}  # what sets the style of some roles

    def forget(self) -> None:
        """Something else has drawn on the terminal, or resized it."""
        self.frame = []

    def update(self, frame: list[Line], theme: Theme, width: int, height: int) -> str:
        """Empty when the terminal shows that already."""
        old = self.frame
        self.frame = frame = [*frame, *[fit((), width)] * (height - len(frame))]
        if theme is not self._theme:
            self._theme, self._codes, old = theme, {}, []
        rows = (y for y, line in enumerate(frame) if len(old) != len(frame) or line != old[y])
        return "".join([f"\x1b[{y + 1};1H{self._encoded(frame[y])}" for y in rows])

    def text_of(self, line: Line) -> str:
        return plain(line) if self._unicode else to_ascii(plain(line))

    def _encoded(self, line: Line) -> str:
        parts, in_force = [], ""
        for text, roles in line:
            if text and (code := self._codes.get(roles) or self._code_of(roles)) != in_force:
                parts.append(in_force := code)
            parts.append(text if self._unicode else to_ascii(text))
        return "".join(parts) + _PLAIN

    def _code_of(self, roles: str) -> str:
        assert self._theme is not None
        style = self._theme.style(roles).update_link(None)
        style = style.without_color if self._colourless else style
        code = style.render(" ", color_system=self._colours).partition(" ")[0]
        self._codes[roles] = code = code.replace("[", "[0;") or _PLAIN
        return code
