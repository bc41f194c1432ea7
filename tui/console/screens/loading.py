"""The screen while no project is known: the config is being read, or cannot be."""

from __future__ import annotations

from textual.app import ComposeResult

from tui.console.screens.base import ConsoleScreen
from tui.console.state.console import ConsoleState
from tui.console.text.bars import badge
from tui.console.text.header import banner_in
from tui.console.text.summary import config_trouble, error_lines
from tui.console.widgets.views import TextView
from tui.presentation.lines import BLANK, Line, prose, spread


class _Waiting(TextView):
    title = "Waiting"

    def __init__(self, state: ConsoleState) -> None:
        super().__init__()
        self._state = state

    def update(self, width: int) -> None:
        if error := self._state.config_error:
            retry = f"Retrying by itself; {self._state.keys['quit']} quits."
            workspace = self._state.workspace
            if workspace and workspace.selection.from_cluster:  # there is no config to blame
                said = error_lines(error, width)
            else:
                said = config_trouble(error, False, width)
            self.lines = [*said, *prose(retry, width, "dim")]
        else:
            self.lines = prose("Looking for projects…", width, "dim")


class LoadingScreen(ConsoleScreen):
    def __init__(self, state: ConsoleState) -> None:
        super().__init__(state)
        self._waiting = _Waiting(state)

    def compose_body(self) -> ComposeResult:
        yield self._waiting

    def header(self, width: int) -> list[Line]:
        state = self.state
        look = badge("ERROR", "bad") if state.config_error else badge("LOADING", "dim")
        banner = banner_in(state.banner, width // 3) if state.banner else BLANK
        return [[(" gitops-tui  ", "title"), *look], spread(BLANK, banner, width - 1)]

    def redraw_body(self) -> None:
        self._waiting.redraw()

    def move(self, by: int) -> None:
        self._waiting.move(by)

    def page(self, direction: int) -> None:
        self._waiting.page(direction)

    def action_copy(self) -> None:
        self.copy(self._waiting.text())
