"""One line of typed text."""

from __future__ import annotations

from msgspec import Struct

from tui.presentation.lines import Line, shorten

_LONGEST = 1000


class Press(Struct, frozen=True):
    """A key, named by its character where it has one: "s", "?", "space", "enter", "ctrl+d"."""

    key: str
    time: float = 0.0  # when it was read from the terminal

    @property
    def cancels(self) -> bool:
        return self.key in ("escape", "ctrl+c")

    @property
    def character(self) -> str:
        return " " if self.key == "space" else self.key if len(self.key) == 1 else ""


class Field(Struct):
    before: str = ""  # the cursor
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + self.after

    def edit(self, press: Press) -> bool:
        """False for a key that neither edits nor moves the cursor."""
        before, after = self.before, self.after
        if press.character:
            self.insert(press.character)
            return True
        edits = {
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "home": ("", before + after),
            "end": (before + after, ""),
            "ctrl+e": (before + after, ""),
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "ctrl+u": ("", after),
            "ctrl+k": (before, ""),
            "ctrl+w": ("".join(before.rstrip().rpartition(" ")[:2]), after),
        }
        self.before, self.after = edits.get(press.key, (before, after))
        return press.key in edits

    def insert(self, text: str) -> None:
        self.before += text[: _LONGEST - len(self.text)]

    def line(self, width: int) -> Line:
        if not self.after:
            return [(shorten(self.before, max(4, width - 1)), "title"), ("█", "accent")]
        before = shorten(self.before, max(4, width - min(len(self.after), width // 2)))
        return [(before, "title"), (self.after[0], "accent badge"), (self.after[1:], "title")]
