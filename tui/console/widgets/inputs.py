"""Text fields and options, one row high."""

from __future__ import annotations

from textual.content import Content
from textual.geometry import Size
from textual.widgets import Checkbox, Input

_LONGEST = 1000


class Field(Input):
    def __init__(self, id: str = "field") -> None:
        super().__init__(id=id, compact=True, select_on_focus=False, max_length=_LONGEST)
        self.cursor_blink = False  # an idle console sends nothing


class Option(Checkbox):
    """Shows its state by a sign, where Textual's own has only a colour."""

    def __init__(self, label: str) -> None:
        super().__init__(Content(label), compact=True)

    def render(self) -> Content:
        return Content(f"{' >'[self.has_focus]}[{'x' if self.value else ' '}] {self.label.plain}")

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return len(f">[x] {self.label.plain}")
