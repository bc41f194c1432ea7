"""Lets a few runs at a time write to one cluster.

Each run renews a lock and saves its progress, which hundreds at once would spend the server on.
"""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager

from core.sync.events import Notice, Paused, RunEvent, RunFinished, TaskProgress, TaskState

_AT_ONCE = 12
# A run that waits for longer makes room, since it may be waiting for another.
_SHORT_WAIT_SECONDS = 2.0

Listener = Callable[[RunEvent], None]


class Writers:
    def __init__(self) -> None:
        self._places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_AT_ONCE))

    @asynccontextmanager
    async def place_in(self, context: str) -> AsyncIterator[Listener]:
        """Held until the block ends, or until the run that the listener hears of ends or waits."""
        await self._places[context].acquire()
        with ExitStack() as held:
            held.callback(self._places[context].release)
            has_waited = False

            def hear(event: RunEvent) -> None:
                nonlocal has_waited
                if isinstance(event, RunFinished):
                    held.close()
                elif _is_wait(event) and not has_waited:
                    has_waited = True
                    asyncio.get_running_loop().call_later(_SHORT_WAIT_SECONDS, held.close)

            yield hear


def _is_wait(event: RunEvent) -> bool:
    """A notice is all that tells of a wait for a lock, for signatures or for a controller."""
    if isinstance(event, TaskProgress):
        return event.state is TaskState.WAITING
    return isinstance(event, Paused | Notice)
