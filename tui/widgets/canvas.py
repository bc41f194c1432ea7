"""The widget that puts a frame on the terminal, sending only the rows that changed."""

from __future__ import annotations

from collections.abc import Callable

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from themes.loader import Theme
from tui.widgets.lines import Line

_ASCII = str.maketrans("│─╭╮╰╯└├┤┬┼┃█━╌…→·↑↓", "|-+++++++++###.~>-^v")


def to_ascii(text: str) -> str:
    """Keeps the width, so that columns stay in line."""
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(_ASCII))


class Canvas(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self, before_paint: Callable[[], None], *, unicode: bool) -> None:
        super().__init__()
        self.frame: list[Line] = []
        self._before_paint = before_paint
        self._unicode = unicode
        self._theme: Theme | None = None
        self._role_styles: dict[str, Style] = {}

    def show(self, frame: list[Line], theme: Theme) -> None:
        old, self.frame = self.frame, frame
        if theme is not self._theme or len(old) != len(frame):
            self._theme, self._role_styles = theme, {}
            self.refresh()
        elif rows := [y for y, line in enumerate(frame) if line != old[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in rows))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._before_paint()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self.frame[y] if y < len(self.frame) else ()
        segments = [
            Segment(text if self._unicode else to_ascii(text), self._style(roles))
            for text, roles in line
            if text
        ]
        return Strip(segments).adjust_cell_length(self.size.width, self._style("")).simplify()

    def _style(self, roles: str) -> Style:
        if roles not in self._role_styles:
            self._role_styles[roles] = self._theme.style(roles) if self._theme else Style()
        return self._role_styles[roles]
