"""Runs coroutines side by side, and leaves none behind."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable, Iterator
from typing import Any, Generic, Protocol, TypeVar


async def together(*jobs: Awaitable[Any]) -> list[Any]:
    """Like gather, but the first failure cancels the rest and is raised as itself."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        await stop(tasks)
        raise


async def first_of(*jobs: Awaitable[object]) -> None:
    """Until one of them ends. The rest are cancelled."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await stop(tasks)


async def stop(tasks: Iterable[asyncio.Future[Any]]) -> None:
    started = list(tasks)
    for task in started:
        task.cancel()
    await asyncio.gather(*started, return_exceptions=True)


def resolve(waiters: Iterable[asyncio.Future[None]]) -> None:
    for waiter in waiters:
        if not waiter.done():
            waiter.set_result(None)


async def wait_for_event(event: asyncio.Event, seconds: float = math.inf) -> None:
    """Returns when it is set, or when the time is up."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(None if seconds == math.inf else seconds):
            await event.wait()


def next_multiple(seconds: float, after: float | None = None) -> float:
    """On the monotonic clock. Those who wait for it wake together, and so can share reads."""
    return ((time.monotonic() if after is None else after) // seconds + 1) * seconds


class _Job(Protocol):
    def run(self) -> Coroutine[Any, Any, None]: ...


Job = TypeVar("Job", bound=_Job)


class SharedJobs(Generic[Job]):
    """One job for each key, which runs for as long as anybody uses it.

    Nobody awaits a job, so it must report its own failures to its users.
    """

    def __init__(self) -> None:
        self._running: dict[Hashable, tuple[Job, asyncio.Task[None]]] = {}
        self._users: Counter[Hashable] = Counter()

    def all(self) -> list[Job]:
        return [job for job, _ in self._running.values()]

    @contextlib.contextmanager
    def joined(self, key: Hashable, make: Callable[[], Job]) -> Iterator[Job]:
        if key not in self._running:
            job = make()
            self._running[key] = job, asyncio.create_task(job.run())
        job, task = self._running[key]
        self._users[key] += 1
        try:
            yield job
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                del self._running[key], self._users[key]
                task.cancel()
