"""Lets projects that are planned together make a read once: Git's status, the server's kinds."""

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
    began: float = -math.inf
    waiting: int = 0


class SharedReads:
    """An answer is believed for two seconds. The read itself is made through `fresh`."""

    def __init__(self, crowded: Collection[str] = (), fresh: FreshReads | None = None) -> None:
        self._fresh = fresh
        # These contexts have so many projects that one list had better serve them all.
        self.crowded = crowded
        self._reads: dict[Hashable, _Read] = {}

    def read(self, key: Hashable, read: Callable[[], Result]) -> Result:
        """For a read that blocks."""
        known = self._reads.setdefault(key, _Read())
        with known.lock:
            if time.monotonic() > known.until:
                known.value = self._fresh.read(key, read) if self._fresh else read()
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

            reading = self._fresh.request(key, read) if self._fresh else read()
            known.value, known.until = asyncio.ensure_future(reading), math.inf
            known.value.add_done_callback(ended)
        return cast(Result, await asyncio.shield(known.value))


class FreshReads:
    """Each answer is from a read that began after it was asked for, so a run may rely on it.

    Those who ask while a read is under way share the next one.
    """

    def __init__(self) -> None:
        self._reads: dict[Hashable, _Read] = {}
        self._counting = threading.Lock()
        self._next: dict[Hashable, asyncio.Task[Any]] = {}
        self._last: dict[Hashable, asyncio.Task[Any]] = {}

    def read(self, key: Hashable, read: Callable[[], Result]) -> Result:
        """For a read that blocks."""
        asked = time.perf_counter()
        with self._counting:
            known = self._reads.setdefault(key, _Read())
            known.waiting += 1
        try:
            with known.lock:
                if known.began <= asked:
                    began = time.perf_counter()
                    known.value, known.began = read(), began
                return cast(Result, known.value)
        finally:
            with self._counting:
                known.waiting -= 1
                if not known.waiting:
                    del self._reads[key]

    async def request(self, key: Hashable, read: Callable[[], Awaitable[Result]]) -> Result:
        async def in_turn(before: asyncio.Task[Any] | None) -> Result:
            if before:
                await asyncio.wait([before])
            del self._next[key]
            return await read()

        def ended(task: asyncio.Task[Any]) -> None:
            if self._last.get(key) is task:
                del self._last[key]
            if not task.cancelled():
                task.exception()  # all who asked may have left

        if key not in self._next:
            task = asyncio.create_task(in_turn(self._last.get(key)))
            self._next[key] = self._last[key] = task
            task.add_done_callback(ended)
        return cast(Result, await asyncio.shield(self._next[key]))


class _Unshared(SharedReads):
    def read(self, key: Hashable, read: Callable[[], Result]) -> Result:
        return read()

    async def request(
        self, key: Hashable, read: Callable[[], Awaitable[Result]], seconds: float = 0
    ) -> Result:
        return await read()


UNSHARED: SharedReads = _Unshared()
