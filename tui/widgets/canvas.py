"""Turns frames into what a terminal must be sent: only the rows that changed.

Textual's compositor takes several times as long for the same rows, and a key would wait for it.
"""

from __future__ import annotations

import os
from itertools import groupby

from rich.cells import cell_len
from rich.style import Style

from themes.choice import colour_system
from themes.loader import Theme
from tui.widgets.lines import Line, Span, fit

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
        self._styles: dict[str, Style] = {}

    def forget(self) -> None:
        """Something else has drawn on the terminal, or resized it."""
        self.frame = []

    def update(self, frame: list[Line], theme: Theme, width: int, height: int) -> str:
        """Empty when the terminal shows that already."""
        old = self.frame
        self.frame = frame = [*frame, *[fit((), width)] * (height - len(frame))]
        if theme is not self._theme:
            self._theme, self._styles, old = theme, {}, []
        rows = (y for y, line in enumerate(frame) if len(old) != len(frame) or line != old[y])
        return "".join(
            f"\x1b[{y + 1};1H"
            + "".join(style.render(text, color_system=self._colours) for text, style in self.row(y))
            for y in rows
        )

    def row(self, y: int) -> list[tuple[str, Style]]:
        """Its runs of text in one style."""
        runs = (
            ("".join(text for text, _ in spans), style)
            for style, spans in groupby(self.frame[y], self._style_of)
        )
        return [(text if self._unicode else to_ascii(text), style) for text, style in runs]

    def _style_of(self, span: Span) -> Style:
        if (roles := span[1]) not in self._styles:
            assert self._theme is not None
            style = self._theme.style(roles)
            self._styles[roles] = style.without_color if self._colourless else style
        return self._styles[roles]
