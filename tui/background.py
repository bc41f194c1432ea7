"""Work that the console waits for without holding up the keyboard."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

CURSOR_REST = 0.08  # a cursor that passes over a row starts nothing
_UNWANTED_AFTER = 4.0  # a frame is drawn at least every second


class RolloutListener(Protocol):
    def changed(self) -> None: ...  # the screen may be out of date
    def crash(self, error: BaseException) -> None: ...


class Background:
    listener: RolloutListener

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            return
        if error := task.exception():
            self.listener.crash(error)
        else:
            self.listener.changed()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


class OnDemand:
    """Work for one subject at a time, which stops soon after no frame asks for it."""

    def __init__(self, background: Background) -> None:
        self.background = background
        self.subject: object = None
        self._task: asyncio.Task[None] | None = None
        self._wanted = 0.0

    def want(self, subject: object, work: Callable[[], Coroutine[Any, Any, None]]) -> bool:
        """True for a new subject."""
        new, self.subject, self._wanted = subject != self.subject, subject, time.monotonic()
        if new and self._task:
            self._task.cancel()
        if new or self._task is None:
            self._task = self.background.start(self._while_wanted(work))
        return new

    async def _while_wanted(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        await asyncio.sleep(CURSOR_REST)
        task = self.background.start(work())
        try:
            while time.monotonic() < self._wanted + _UNWANTED_AFTER:
                if (await asyncio.wait([task], timeout=1))[0]:
                    return
            self._task = None
        finally:
            task.cancel()
