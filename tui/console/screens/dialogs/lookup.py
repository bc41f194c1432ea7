"""A dialog that opens at once, and fills in when the cluster has answered."""

from __future__ import annotations

from typing import Generic, TypeVar

from textual.worker import Worker

from core.model.errors import GitopsError, as_failure
from tui.console.background import in_background
from tui.console.screens.dialogs.dialog import Dialog
from tui.console.state.project import ProjectState
from tui.console.text.summary import error_lines
from tui.presentation.lines import Line, labelled, prose

T = TypeVar("T")


class Lookup(Dialog, Generic[T]):
    waiting = "Looking"

    def __init__(self, caption: str, target: ProjectState) -> None:
        super().__init__(caption)
        self.target, self.project, self.status = target, target.project, target.status
        self.found: T | None = None
        self.error: GitopsError | None = None
        self._looking: Worker[None] | None = None

    async def look(self) -> T:
        raise NotImplementedError

    def describe(self, found: T, width: int) -> list[Line]:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.look_again()

    def look_again(self) -> None:
        if self._looking:
            self._looking.cancel()
        self.found = self.error = None
        self._looking = in_background(self, self._look)

    async def _look(self) -> None:
        try:
            self.found = await self.look()
        except Exception as error:
            self.error = as_failure(error)
        self.view.top = 0
        self.ask_anew()

    def content(self) -> object:
        return self.error or self.found or self.status.view.activity

    def head(self, width: int) -> list[Line]:
        view = self.status.view
        mark = [(" ", ""), (" PROTECTED ", "alarm")] if view.protected else []
        return labelled("Context", [(view.context, "title"), *mark], width)

    def body(self, width: int) -> list[Line]:
        if self.error:
            return error_lines(self.error, width)[:-1]
        if self.found is None:
            return prose(f"{self.waiting}… {self.status.view.activity}", width, "dim")
        return self.describe(self.found, width)
