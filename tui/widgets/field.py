"""One line of typed text."""

from __future__ import annotations

from dataclasses import dataclass

from tui.widgets.lines import Line, shorten

_LONGEST = 1000


@dataclass(frozen=True)
class Press:
    """A key, named by its character where it has one: "s", "?", "space", "enter", "ctrl+d"."""

    key: str
    time: float = 0.0  # when it was read from the terminal

    @property
    def character(self) -> str:
        return " " if self.key == "space" else self.key if len(self.key) == 1 else ""


@dataclass
class Field:
    text: str = ""

    def edit(self, press: Press) -> bool:
        """False for a key that edits nothing."""
        if press.character:
            self.insert(press.character)
        elif press.key == "backspace":
            self.text = self.text[:-1]
        elif press.key == "ctrl+u":
            self.text = ""
        elif press.key == "ctrl+w":
            self.text = "".join(self.text.rstrip().rpartition(" ")[:2])
        else:
            return False
        return True

    def insert(self, text: str) -> None:
        self.text = (self.text + text)[:_LONGEST]

    def line(self, width: int) -> Line:
        return [(shorten(self.text, max(4, width - 1)), "title"), ("█", "accent")]
