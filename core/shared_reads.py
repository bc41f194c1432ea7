"""Lets projects that are planned together make a read once: Git's status, the server's kinds.

It holds only for the tasks and threads started within `sharing_reads`. A run is started outside,
so it checks its plan against reads of its own.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from msgspec import Struct, field

Result = TypeVar("Result")

_FRESH_SECONDS = 2.0


class _Read(Struct):
    lock: threading.Lock = field(default_factory=threading.Lock)
    until: float = 0.0
    value: Any = None


_reads: ContextVar[dict[Hashable, _Read] | None] = ContextVar("reads", default=None)
_crowded: ContextVar[Collection[str]] = ContextVar("crowded", default=())


@contextlib.contextmanager
def sharing_reads(crowded: Collection[str] = ()) -> Iterator[None]:
    """`crowded` are the contexts with so many projects that one list had better serve them all."""
    reads, contexts = _reads.set({}), _crowded.set(crowded)
    try:
        yield
    finally:
        _reads.reset(reads)
        _crowded.reset(contexts)


def is_crowded(context: str) -> bool:
    return context in _crowded.get()


def shared(key: Hashable, read: Callable[[], Result]) -> Result:
    """For a read that blocks."""
    if (reads := _reads.get()) is None:
        return read()
    known = reads.setdefault(key, _Read())
    with known.lock:
        if time.monotonic() > known.until:
            known.value = read()
            known.until = time.monotonic() + _FRESH_SECONDS
        return cast(Result, known.value)


async def shared_request(
    key: Hashable, read: Callable[[], Awaitable[Result]], seconds: float = _FRESH_SECONDS
) -> Result:
    """A failure is shared too, so a cluster that is down is waited for once."""
    import asyncio  # slow to import, and `build` needs none

    if (reads := _reads.get()) is None:
        return await read()
    known = reads.setdefault(key, _Read())
    if known.value is None or (known.value.done() and time.monotonic() > known.until):

        def ended(task: asyncio.Future[Result]) -> None:
            known.until = time.monotonic() + seconds
            if not task.cancelled():
                task.exception()  # all who asked may have left

        known.value, known.until = asyncio.ensure_future(read()), float("inf")
        known.value.add_done_callback(ended)
    return cast(Result, await asyncio.shield(known.value))
