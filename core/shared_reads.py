"""Lets projects that are planned together make a read once: Git's status, the server's kinds.

A run is given `UNSHARED`, so it checks its plan against reads of its own.
"""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Hashable
from typing import Any, TypeVar, cast

from msgspec import Struct, field

Result = TypeVar("Result")

_FRESH_SECONDS = 2.0


class _Read(Struct):
    lock: threading.Lock = field(default_factory=threading.Lock)
    until: float = 0.0
    value: Any = None


class SharedReads:
    def __init__(self, crowded: Collection[str] = ()) -> None:
        # These contexts have so many projects that one list had better serve them all.
        self.crowded = crowded
        self._reads: dict[Hashable, _Read] = {}

    def read(self, key: Hashable, read: Callable[[], Result]) -> Result:
        """For a read that blocks."""
        known = self._reads.setdefault(key, _Read())
        with known.lock:
            if time.monotonic() > known.until:
                known.value = read()
                known.until = time.monotonic() + _FRESH_SECONDS
            return cast(Result, known.value)

    async def request(
        self, key: Hashable, read: Callable[[], Awaitable[Result]], seconds: float = _FRESH_SECONDS
    ) -> Result:
        """A failure is shared too, so a cluster that is down is waited for once."""
        known = self._reads.setdefault(key, _Read())
        if known.value is None or (known.value.done() and time.monotonic() > known.until):

            def ended(task: asyncio.Future[Result]) -> None:
                known.until = time.monotonic() + seconds
                if not task.cancelled():
                    task.exception()  # all who asked may have left

            known.value, known.until = asyncio.ensure_future(read()), math.inf
            known.value.add_done_callback(ended)
        return cast(Result, await asyncio.shield(known.value))


class _Unshared(SharedReads):
    def read(self, key: Hashable, read: Callable[[], Result]) -> Result:
        return read()

    async def request(
        self, key: Hashable, read: Callable[[], Awaitable[Result]], seconds: float = 0
    ) -> Result:
        return await read()


UNSHARED: SharedReads = _Unshared()
