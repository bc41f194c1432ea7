"""Runs a plan's steps: kind by kind within a wave, and all else at once."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from itertools import groupby, pairwise
from typing import Any

from msgspec import Struct, field

from core.cluster.client import for_each
from core.cluster.live import LiveSet
from core.concurrency import stop
from core.model.deadline import Deadline
from core.model.errors import GitopsError, RunFailed
from core.model.keys import ObjectKey
from core.model.kinds import CRD
from core.plan.order import kind_rank
from core.plan.proposal import Proposal
from core.plan.values import Action, Phase, Step, Task
from core.prune.pruner import Pruner
from core.sync.applier import Applier
from core.sync.events import HookOutput, Notice, StepFinished, StepStarted, TaskProgress, TaskState
from core.sync.hooks import Hooks
from core.sync.outline import DONE
from core.sync.run import Run
from core.sync.waits import Say, Waits

# Waits end at the deadline with their reason; this ends a request that is still being retried.
_GRACE_SECONDS = 5.0


class Tools(Struct, eq=False):
    """What the waves of one run share."""

    run: Run
    proposal: Proposal
    live: LiveSet
    applier: Applier
    hooks: Hooks
    pruner: Pruner
    waits: Waits
    tally: Counter[str] = field(default_factory=Counter)


class Wave:
    def __init__(
        self, tools: Tools, step: Step, tasks: list[Task], deadline: Deadline, *, wait: bool
    ) -> None:
        self._tools = tools
        self._step = step
        self._tasks = {task.key: task for task in tasks}
        self._deadline = deadline
        self._wait = wait
        self._needs = self._prerequisites()
        self._needed = {key: asyncio.Event() for keys in self._needs.values() for key in keys}
        self._failures: list[str] = []
        self._failed = asyncio.Event()
        # Only this stops the wave's other writes: they may hold the cure for bad health.
        self._write_failed = False
        self._background: set[asyncio.Task[None]] = set()
        self._crashed: list[BaseException] = []
        self._said: dict[ObjectKey, str] = {}

    async def run(self) -> None:
        self._tools.run.emit(StepStarted(self._step))
        try:
            async with asyncio.timeout(min(self._deadline.left + _GRACE_SECONDS, 1e9)):
                await self._launch_all()
                await self._settle()
        except TimeoutError:
            waiting = next((f"{key}: {said}" for key, said in self._said.items()), "")
            raise self._deadline.missed(waiting or "the server did not answer") from None
        finally:
            await stop(self._background)
        if self._crashed:
            raise self._crashed[0]
        if self._failures:
            others = len(self._failures) - 1
            first, _, details = self._failures[0].partition("\n")
            more = f" (and {others} more failed)" if others else ""
            raise RunFailed(f"{first}{more}\n{details}".rstrip())
        self._tools.run.emit(StepFinished(self._step))

    def _prerequisites(self) -> dict[ObjectKey, list[ObjectKey]]:
        """What each task waits for in this wave, beyond kind order. A prune waits for its users."""
        needs: dict[ObjectKey, list[ObjectKey]] = {}
        for key, task in self._tasks.items():
            if self._step.phase is Phase.PRUNE:
                edges = [(used, key) for used in task.depends_on]
            else:
                crd = self._tools.proposal.desired.objects[key].crd
                edges = [(key, first) for first in (*task.depends_on, *filter(None, [crd]))]
            for later, first in edges:
                if later in self._tasks and first in self._tasks and self._can_wait(later, first):
                    needs.setdefault(later, []).append(first)
        for first, later in pairwise(key for key, task in self._tasks.items() if task.in_turn):
            needs.setdefault(later, []).append(first)
        return needs

    def _can_wait(self, later: ObjectKey, first: ObjectKey) -> bool:
        """Prunes of different tiers are ordered already."""
        return kind_rank(self._tasks[later])[0] == kind_rank(self._tasks[first])[0]

    async def _launch_all(self) -> None:
        pruning = self._step.phase is Phase.PRUNE
        for _, in_tier in groupby(self._tasks.values(), key=lambda task: kind_rank(task)[0]):
            tasks = list(in_tier)
            if pruning:
                # What is used goes only once its users are gone.
                await self._settle()
                if self._failed.is_set():
                    return
                await self._tools.pruner.look_around(tasks)
            for _, batch in groupby(tasks, key=kind_rank):
                free, alike = [], list(batch)
                self._tools.pruner.forget_neighbours()
                for task in alike:
                    if task.key in self._needs:
                        self._spawn(self._act_when_ready(task))
                    else:
                        free.append(task)
                await for_each(free, self._prune if pruning else self._write)

    async def _settle(self) -> None:
        while self._background and not self._failed.is_set():
            await self._any_progress()

    async def _any_progress(self) -> None:
        failed = asyncio.ensure_future(self._failed.wait())
        finished = asyncio.ensure_future(asyncio.wait(set(self._background)))
        try:
            await asyncio.wait([failed, finished], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await stop([failed, finished])

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(job)
        self._background.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._crashed.append(error)
            self._failed.set()

    async def _act_when_ready(self, task: Task) -> None:
        for key in self._needs[task.key]:
            if not self._needed[key].is_set() and key.group_kind != CRD:
                self._say(task)(f"waits for {key}")
            await self._needed[key].wait()
        self._tools.pruner.forget_neighbours()
        await (self._prune if task.action is Action.PRUNE else self._write)(task)

    async def _write(self, task: Task) -> None:
        if self._write_failed:
            return
        tools, say = self._tools, self._say(task)
        comparison = tools.proposal.observed.comparisons[task.key]
        with self._reporting_failure(task):
            if task.action is Action.HOOK:
                await self._start_hook(task)
                return
            if task.action is not Action.UNCHANGED:
                self._report(task, TaskState.RUNNING)
            if task.action is not Action.UNCHANGED or comparison.stale_fields:
                for warning in await tools.applier.carry_out(task, comparison, self._deadline, say):
                    tools.run.emit(Notice(f"{task.key}: the server warns: {warning}"))
            done = DONE[task.action]
            tools.tally[done] += 1
            is_waited_for = tools.proposal.desired.objects[task.key].directives.awaited
            awaited = (self._wait and is_waited_for) or task.key in self._needed
            if (
                awaited
                and not (await tools.waits.health.earned(tools.live.objects[task.key])).settled
            ):
                self._await(task, done, lambda: tools.waits.healthy(task.key, self._deadline, say))
            else:
                self._finish(task, done)

    async def _start_hook(self, task: Task) -> None:
        tools, say = self._tools, self._say(task)
        self._report(task, TaskState.RUNNING)
        resource, record = await tools.hooks.start(task, self._deadline, say)
        if record.succeeded:
            self._finish(task, "finished in the interrupted run", TaskState.SKIPPED)
            return
        tools.tally[DONE[Action.HOOK]] += 1

        def output(line: str) -> None:
            tools.run.emit(HookOutput(self._step, task.key, (line,)))

        deadline = self._deadline
        self._await(
            task,
            "succeeded",
            lambda: tools.hooks.finish(task, resource, record, deadline, say, output),
        )

    async def _prune(self, task: Task) -> None:
        tools = self._tools
        with self._reporting_failure(task):
            self._report(task, TaskState.RUNNING)
            if kept := await tools.pruner.delete(task):
                tools.tally[DONE[Action.KEEP]] += 1
                self._finish(task, f"kept: {kept}", TaskState.SKIPPED)
                return
            tools.tally[DONE[Action.PRUNE]] += 1
            if not self._wait:
                await tools.live.look_up(task.key)
                self._finish(task, "deletion requested")
                return
            say = self._say(task)
            self._await(
                task, "pruned", lambda: tools.waits.gone(task.key, task.uid, self._deadline, say)
            )

    def _await(self, task: Task, done: str, wait: Callable[[], Awaitable[str | None]]) -> None:
        async def waiting() -> None:
            with self._reporting_failure(task, writing=False):
                result = await wait()
                self._finish(task, f"{done}, {result}" if result else done)

        self._spawn(waiting())

    def _finish(self, task: Task, message: str, state: TaskState = TaskState.DONE) -> None:
        self._said.pop(task.key, None)
        self._report(task, state, message)
        if task.key in self._needed:
            self._needed[task.key].set()

    @contextlib.contextmanager
    def _reporting_failure(self, task: Task, *, writing: bool = True) -> Iterator[None]:
        try:
            yield
        except GitopsError as error:
            self._write_failed |= writing
            self._report(task, TaskState.FAILED, str(error).partition("\n")[0])
            self._failures.append(
                f"{'hook ' if task.action is Action.HOOK else ''}{task.key}: {error}"
            )
            self._failed.set()

    def _say(self, task: Task) -> Say:
        def say(message: str) -> None:
            if self._said.get(task.key) != message:
                self._said[task.key] = message
                self._report(task, TaskState.WAITING, message)

        return say

    def _report(self, task: Task, state: TaskState, message: str = "") -> None:
        quiet = message == "unchanged"
        self._tools.run.emit(TaskProgress(self._step, task.key, state, message, quiet))
