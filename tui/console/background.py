"""Work that the console waits for in Textual's workers, without holding up the keyboard."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual.dom import DOMNode
from textual.worker import Worker

from core.model.errors import as_failure
from tui.console.host import host_of

Work = Callable[[], Awaitable[object]]
Say = Callable[[str, str], None]  # puts a text, in a role, on the last row

CURSOR_REST = 0.08  # a cursor that passes over a row starts nothing
_UNWANTED_AFTER = 4.0  # the screen is redrawn at least every second


def in_background(node: DOMNode, work: Work) -> Worker[None]:
    """It ends with `node`. The screen is redrawn when it is done."""

    async def run() -> None:
        await work()
        host_of(node).changed()

    return node.run_worker(run)


def say_result(node: DOMNode, say: Say, result: Callable[[], Awaitable[str]]) -> None:
    """Says what came of a run that has no pane of its own, or why it failed."""

    async def report() -> None:
        try:
            say(await result(), "good")
        except Exception as error:
            say(str(as_failure(error)), "bad")

    in_background(node, report)


class OnDemand:
    """Work for one subject at a time, which stops soon after nothing on screen asks for it."""

    def __init__(self, node: DOMNode) -> None:
        self.subject: object = None
        self._node = node
        self._worker: Worker[None] | None = None
        self._wanted = 0.0

    def want(self, subject: object, work: Work) -> bool:
        """True for a new subject."""
        new, self.subject, self._wanted = subject != self.subject, subject, time.monotonic()
        if new and self._worker:
            self._worker.cancel()
        if new or self._worker is None:
            self._worker = in_background(self._node, lambda: self._while_wanted(work))
        return new

    async def _while_wanted(self, work: Work) -> None:
        await asyncio.sleep(CURSOR_REST)
        task = asyncio.ensure_future(work())
        try:
            while time.monotonic() < self._wanted + _UNWANTED_AFTER:
                if (await asyncio.wait([task], timeout=1))[0]:
                    task.result()
                    return
            self._worker = None
        finally:
            task.cancel()
