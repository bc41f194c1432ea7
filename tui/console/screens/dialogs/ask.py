"""Asks for a few lines of text, such as a reason. It writes nothing by itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Label

from tui.console.screens.dialogs.dialog import Dialog
from tui.console.text.bars import hints
from tui.console.widgets.inputs import Field
from tui.presentation.lines import Line, prose


class Ask(Dialog):
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,down", "app.focus_next"),
        Binding("shift+tab,up", "app.focus_previous"),
    ]

    def __init__(
        self,
        caption: str,
        about: str,
        fields: Mapping[str, str],
        read: Callable[..., Callable[[], object]],
    ) -> None:
        """`fields` has each one's label and example. `read` takes their texts, and returns what
        to do next, or raises a ValueError to show."""
        super().__init__(caption)
        self._about, self._read, self._complaint = about, read, ""
        self._fields = {label: Field(f"field-{n}") for n, label in enumerate(fields)}
        for label, example in fields.items():
            self._fields[label].placeholder = example

    def compose_controls(self) -> ComposeResult:
        for label, field in self._fields.items():
            yield Horizontal(Label(f"{label:9}"), field, classes="labelled")

    def update_controls(self, width: int) -> int:
        return len(self._fields)

    def body(self, width: int) -> list[Line]:
        return prose(self._about, width)

    def foot(self, width: int) -> list[Line]:
        keys = [
            ("Enter", "review"),
            ("Esc", "cancel"),
            *[("Tab", "next field")] * (len(self._fields) > 1),
        ]
        return [
            *prose(self._complaint, width, "bad")[: bool(self._complaint) * 2],
            hints(keys, width),
        ]

    def on_input_submitted(self) -> None:
        try:
            then = self._read(*(field.value.strip() for field in self._fields.values()))
        except ValueError as error:
            self._complaint = str(error)
        else:
            self.close()
            then()


def a_reason(text: str) -> str:
    if not text:
        raise ValueError("Give a reason: it is recorded, for those who come after you.")
    return text
