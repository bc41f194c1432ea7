"""A dialog that scrolls through the diffs of many objects."""

from __future__ import annotations

import asyncio

from tui.dialogs.dialog import Dialog
from tui.panes.whole_plan import Diffs
from tui.presentation.lines import Line
from tui.project_screen import ProjectScreen
from tui.widgets.bars import hints
from tui.widgets.field import Press


class DiffsDialog(Dialog):
    def __init__(self, screen: ProjectScreen, diffs: Diffs, reading: asyncio.Task[None]) -> None:
        super().__init__()
        self.scroll, self._screen, self._reading = diffs, screen, reading

    def close(self) -> None:
        super().close()
        self._reading.cancel()

    def rows(self, width: int, most: int) -> list[Line]:
        return self.scroll.window(width + 1, most, True)

    def press(self, press: Press) -> bool:
        if press.key == "v":
            self._screen.diff.restyle(self._screen.diff.style.next_mode())
        elif press.key in ("n", "N"):
            self.scroll.jump(1 if press.key == "n" else -1)
        else:
            return super().press(press)
        return True

    def keys(self) -> list[tuple[str, str]]:
        return [("Esc", "close"), ("n", "next object"), ("v", "view")]

    def foot(self, width: int) -> list[Line]:
        return [hints(self.keys(), width)]
