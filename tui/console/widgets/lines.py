"""A few lines of text that do not scroll: a header, a hint, the foot of a dialog."""

from __future__ import annotations

from collections.abc import Sequence

from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from tui.console.host import host_of
from tui.presentation.lines import BLANK, Line, fit, under, width_of


class Lines(Widget):
    def __init__(self, id: str, role: str = "") -> None:
        """`role` lies under every line, and fills the rest of its row."""
        super().__init__(id=id)
        self.lines: Sequence[Line] = ()
        self.is_drawn = False  # these very lines have been rendered
        self._role = role
        self.display = False

    def show(self, lines: Sequence[Line], *, again: bool = False) -> None:
        """With no lines, it takes no room."""
        if again or lines != self.lines:
            before, self.lines, self.is_drawn = self._width(), lines, False
            # An automatic height would be kept from an earlier layout while a dialog is up.
            self.display, self.styles.height = bool(lines), len(lines)
            self.refresh(layout=before != self._width())

    def _width(self) -> int:
        hugs = self.styles.width is not None and self.styles.width.is_auto
        return max(map(width_of, self.lines), default=0) if hugs else 0

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return self._width()

    def render_line(self, y: int) -> Strip:
        self.is_drawn, width = True, self.size.width
        line = fit(self.lines[y] if y < len(self.lines) else BLANK, width)
        return host_of(self).painter.strip(under(line, self._role), width)
