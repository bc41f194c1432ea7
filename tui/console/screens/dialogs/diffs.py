"""A dialog that scrolls through the diffs of many objects."""

from __future__ import annotations

import asyncio
from typing import ClassVar

from textual.binding import Binding, BindingType

from tui.console.background import in_background
from tui.console.screens.dialogs.dialog import Reading
from tui.console.text.bars import hints
from tui.console.text.diff_layout import Style
from tui.console.widgets.plan import Diffs
from tui.presentation.lines import Line


class Changes(Diffs):
    """Diffs between two builds, which have their origins already."""

    def __init__(self, style: Style) -> None:
        super().__init__(lambda: self.style, lambda task: asyncio.sleep(0, task))
        self.style = style

    async def read(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        in_background(self, self.read)


class DiffsDialog(Reading):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "view"),
        Binding("n", "jump(1)"),
        Binding("N", "jump(-1)"),
    ]

    def __init__(self, caption: str, changes: Changes) -> None:
        super().__init__(caption, changes)
        self._changes = changes

    def action_view(self) -> None:
        self._changes.style = self._changes.style.next_mode()

    def action_jump(self, direction: int) -> None:
        self.view.jump(direction)

    def keys(self) -> list[tuple[str, str]]:
        return [("Esc", "close"), ("n", "next object"), ("v", "view")]

    def foot(self, width: int) -> list[Line]:
        return [hints(self.keys(), width)]
