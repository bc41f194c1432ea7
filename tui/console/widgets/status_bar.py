"""The last row of a screen: the keys that matter now, a passing message, or the filter's field."""

from __future__ import annotations

from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer

from tui.console.text.bars import hints
from tui.console.widgets.inputs import Field
from tui.console.widgets.lines import Lines
from tui.presentation.lines import Line


class _Footer(Footer):
    _shown: object = None

    def bindings_changed(self, screen: Screen[Any]) -> None:
        """Each change of focus comes here, and making the keys anew takes longer than a frame."""
        if (bindings := screen.active_bindings) != self._shown and screen is self.screen:
            self._shown = bindings
            super().bindings_changed(screen)


class StatusBar(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.field = Field("prompt")
        self._note, self._prompt_keys = Lines("note", "bar"), Lines("prompt-keys", "bar")
        self._footer = _Footer(show_command_palette=False)
        self.field.display = False

    def compose(self) -> ComposeResult:
        yield from (self._note, self.field, self._prompt_keys, self._footer)

    def show(self, note: Line, *, keys: bool = False, typing: bool = False) -> None:
        """`note` comes first, and after it the footer's keys, the field, or nothing."""
        self._note.show([note] if note else [])
        self._footer.display, self.field.display = keys, typing
        self._prompt_keys.show([hints([("Enter", "keep"), ("Esc", "clear")], 30)] * typing)
