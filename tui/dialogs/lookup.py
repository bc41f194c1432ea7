"""A dialog that opens at once, and fills in when the cluster has answered."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from core.model.errors import GitopsError, as_failure
from tui.background import Background
from tui.dialogs.dialog import Dialog
from tui.panes.summary import error_lines
from tui.presentation.lines import Line, labelled, prose
from tui.project_screen import ProjectScreen

T = TypeVar("T")


class Lookup(Dialog, ABC, Generic[T]):
    waiting = "Looking"

    def __init__(self, screen: ProjectScreen, background: Background) -> None:
        super().__init__()
        assert screen.project is not None
        self.screen, self.project = screen, screen.project
        self.found: T | None = None
        self.error: GitopsError | None = None
        self._background = background
        self._looking: asyncio.Task[None] | None = None

    @abstractmethod
    async def look(self) -> T: ...

    @abstractmethod
    def describe(self, found: T, width: int) -> list[Line]: ...

    def look_again(self) -> None:
        if self._looking:
            self._looking.cancel()
        self.found = self.error = None
        self._looking = self._background.start(self._look())

    async def _look(self) -> None:
        try:
            self.found = await self.look()
        except Exception as error:
            self.error = as_failure(error)
        self.seen_at, self.scroll.top = None, 0

    def close(self) -> None:
        super().close()
        if self._looking:
            self._looking.cancel()

    def content(self) -> object:
        return self.error or self.found or self.screen.status.view.activity

    def head(self, width: int) -> list[Line]:
        view = self.screen.status.view
        mark = [(" ", ""), (" PROTECTED ", "alarm")] if view.protected else []
        return labelled("Context", [(view.context, "title"), *mark], width)

    def body(self, width: int) -> list[Line]:
        if self.error:
            return error_lines(self.error, width)[:-1]
        if self.found is None:
            return prose(f"{self.waiting}… {self.screen.status.view.activity}", width, "dim")
        return self.describe(self.found, width)
