"""A piece of work that reports events, and can be aborted or paused."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from core.concurrency import stop
from core.model.errors import Aborted, GitopsError, Refused, as_failure
from core.model.keys import ObjectKey
from core.plan.values import Phase, Step
from core.sync.events import (
    Outcome,
    Paused,
    RunEvent,
    RunFinished,
    RunStarted,
    StepFinished,
    StepStarted,
    TaskProgress,
    TaskState,
)

Result = TypeVar("Result")


def ending_of(error: GitopsError) -> RunFinished:
    if isinstance(error, Aborted):
        return RunFinished(Outcome.ABORTED, str(error))
    return RunFinished(
        Outcome.REFUSED if isinstance(error, Refused) else Outcome.FAILED, str(error)
    )


class Run:
    def __init__(
        self, work: Callable[[Run], Awaitable[str]], on_change: Callable[[], None]
    ) -> None:
        """`work` returns the closing message, or raises a GitopsError."""
        self.events: list[RunEvent] = []
        self.finished: RunFinished | None = None
        self.started_as: float | None = None  # the start time that the cluster's records give it
        self.gave_way = False  # another run of the project came first
        self.listeners: list[Callable[[RunEvent], None]] = [lambda event: on_change()]
        self._stopped: asyncio.Future[GitopsError] = asyncio.get_running_loop().create_future()
        self._error: GitopsError | None = None
        self._proceed = asyncio.Event()
        self._task = asyncio.create_task(self._perform(work))

    async def wait(self) -> RunFinished:
        return await asyncio.shield(self._task)

    async def result(self) -> str:
        """The closing message. Raises the error that ended the run, if one did."""
        ending = await self.wait()
        if self._error is not None:
            raise self._error
        return ending.message

    def abort(self, *, resumable: bool = False) -> None:
        """With `resumable`, the next sync goes on from here, as it does after a kill."""
        self.stop_with(Aborted(resumable))

    def stop_with(self, cause: GitopsError) -> None:
        if not self._stopped.done():
            self._stopped.set_result(cause)

    def proceed(self) -> None:
        self._proceed.set()

    def emit(self, event: RunEvent) -> None:
        self.events.append(event)
        for listener in self.listeners:
            listener(event)

    async def pause_before(self, step: Step) -> None:
        self._proceed.clear()
        self.emit(Paused(step))
        await self._proceed.wait()

    async def unless_stopped(self, job: Awaitable[Result]) -> Result:
        """An abort cancels what is awaited through here, and spares the tidying up around it."""
        task = asyncio.ensure_future(job)
        try:
            if self._stopped.done():
                raise self._stopped.result()
            either: list[asyncio.Future[Any]] = [task, self._stopped]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise self._stopped.result()
            return task.result()
        finally:
            await stop([task])

    async def _perform(self, work: Callable[[Run], Awaitable[str]]) -> RunFinished:
        try:
            ending = RunFinished(Outcome.SUCCEEDED, await work(self))
        except Exception as error:  # a bug must end the run too
            self._error = as_failure(error)
            ending = ending_of(self._error)
        self.finished = ending
        self.emit(ending)
        self.listeners.clear()  # they hold its plan and its records
        return ending


async def as_single_task(
    run: Run, key: ObjectKey, job: Callable[[Callable[[str], None]], Awaitable[str]]
) -> str:
    """The work of a restart or a repair. `job` is given a way to say what it waits for."""
    step = Step(Phase.SYNC, 0)

    def say(message: str, state: TaskState = TaskState.WAITING) -> None:
        run.emit(TaskProgress(step, key, state, message))

    run.emit(RunStarted("restart", ((step, (key,)),)))
    run.emit(StepStarted(step))
    try:
        message = await run.unless_stopped(job(say))
    except GitopsError as error:
        say(str(error), TaskState.FAILED)
        raise
    say("done", TaskState.DONE)
    run.emit(StepFinished(step))
    return message
