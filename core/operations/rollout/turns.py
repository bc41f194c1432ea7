"""Starts each approved plan when its turn comes, and soaks each stage before the next."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from msgspec import Struct

from core.approval.grant import Approval, grant
from core.approval.requirements import Flags
from core.cluster.client import for_each
from core.concurrency import stop, together
from core.config.durations import format_duration
from core.fleet.order import State, Turn, Wait
from core.fleet.soak import complaint_about
from core.model.errors import GitopsError, Refused, RunFailed, as_failure
from core.model.structs import replace
from core.model.text import some_of
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.operations.writers import Writers
from core.plan.values import Plan
from core.sync.events import Outcome
from core.sync.run import Run
from core.sync.run_options import RunOptions

_LOOK_SECONDS = 2.0
_FRESH_SECONDS = 60.0


class RolloutListener(Struct, frozen=True):
    """Whom a rollout tells, and asks."""

    say: Callable[[Project | None, str], None]
    planned_anew: Callable[[Project, Plan], None]
    started: Callable[[Project, Run], None]
    may_go_on: Callable[[int, list[str]], Awaitable[bool]]  # with a stage, from 1, and its contexts


class Ready(Struct, frozen=True):
    """With neither an approval nor flags, it has nothing to do, and need only be healthy."""

    sync: Sync
    approval: Approval | None = None
    # Flags that approve whatever the plan is, so it may be made anew when its turn comes.
    flags: Flags | None = None

    @property
    def runs(self) -> bool:
        return self.approval is not None or self.flags is not None

    @property
    def writes(self) -> bool:
        plan = self.sync.plan
        return self.runs and (plan.has_work or plan.differs)


class Rollout:
    """Every project must be admitted or left out, before `run` or while it goes on."""

    def __init__(
        self, workspace: Workspace, run_options: RunOptions, listener: RolloutListener
    ) -> None:
        projects, order = workspace.turns, workspace.order
        self.run_options = run_options
        self._projects, self._order, self._listener = projects, order, listener
        self._turns = {project: turn for turn, project in projects.items()}
        self._states = dict.fromkeys(projects, State.WAITING)
        self._ready: dict[Turn, Ready] = {}
        self._waited: set[Turn] = set()
        self._time_passed = False  # or something was written, so the first plans are old
        self._went_well = True
        self._aborted = False
        self._let_in = {min(map(order.stage_of, projects), default=0)}
        self._asked: set[int] = set()
        self._soaked: set[int] = set()
        self._jobs: set[asyncio.Task[None]] = set()
        self._runs: list[Run] = []
        self._writers = Writers()
        self._moved = asyncio.Event()

    def admit(self, project: Project, ready: Ready) -> None:
        self._ready[self._turns[project]] = ready
        self._moved.set()

    def leave_out(self, project: Project) -> None:
        """It has no plan, or none that may run. What comes after it does not run either."""
        if self._states[turn := self._turns[project]] is State.WAITING:
            self._set(turn, State.LEFT_OUT)

    def abort(self, resumable: bool) -> None:
        self._aborted = True
        for run in self._runs:
            run.abort(resumable=resumable)
        self._moved.set()

    async def run(self) -> bool:
        """True when all that was admitted succeeded."""
        try:
            while not self._aborted:
                self._moved.clear()
                self._advance()
                if not self._jobs and State.WAITING not in self._states.values():
                    return self._went_well
                await self._moved.wait()
            await asyncio.gather(*(run.wait() for run in self._runs))
            return False
        finally:
            await stop(self._jobs)

    def _advance(self) -> None:
        delays = self._order.delays(self._unplanned_aside(), self._let_in)
        for turn in [t for t in self._order.turns if t in self._ready]:
            if self._states[turn] is not State.WAITING:
                continue
            if (delay := delays.get(turn)) is None:
                self._states[turn] = State.RUNNING
                self._spawn(self._take_turn(turn))
                continue
            self._waited.add(turn)
            if delay.for_good:
                self._hold_back(
                    turn, f"it {delay.text}" if delay.wait is not Wait.CYCLE else delay.text
                )
            elif (
                delay.wait is Wait.PAUSE
                and (number := self._order.stage_of(turn)) not in self._asked
            ):
                self._asked.add(number)
                self._spawn(self._pause_before(number))
        for number in set(range(len(self._order.stages))) - self._soaked:
            turns = self._order.in_stage(number)
            if turns and all(self._states[turn] is State.SYNCED for turn in turns):
                self._soaked.add(number)
                self._spawn(self._soak(number, turns))

    def _unplanned_aside(self) -> dict[Turn, State]:
        """A cluster that has not answered yet holds later stages back, but takes no place."""
        return {
            turn: State.UNPLANNED if state is State.WAITING and turn not in self._ready else state
            for turn, state in self._states.items()
        }

    def _hold_back(self, turn: Turn, why: str) -> None:
        if self._ready[turn].writes:
            self._went_well = False
            self._listener.say(self._projects[turn], f"not synced: {why}")
        self._set(turn, State.LEFT_OUT)

    async def _take_turn(self, turn: Turn) -> None:
        try:
            if self._ready[turn].writes:
                await self._require_earlier_stages(turn)
            if self._ready[turn].runs:
                well = await self._sync(turn)
            else:
                well = True
                if self._any_writes(self._order.behind(turn)):
                    await self._stay_healthy(turn, None)
        except Exception as error:
            well = False
            self._listener.say(self._projects[turn], _ending(as_failure(error)))
        self._went_well &= well
        self._set(turn, State.SYNCED if well else State.FAILED)

    async def _sync(self, turn: Turn) -> bool:
        project, ready = self._projects[turn], self._ready[turn]
        is_old = self._time_passed and turn in self._waited
        approval = ready.approval
        if approval is None or (is_old and ready.flags):
            ready, is_old = await self._renewed(project, ready), False
            approval = grant(ready.sync.requirements(ready.flags))
            self._ready[turn] = ready
        run_options = replace(
            self.run_options,
            wait=self.run_options.wait or bool(self._order.behind(turn)),
            plan_again=self.run_options.plan_again or is_old,
        )
        self._time_passed |= ready.writes
        queued = time.monotonic()
        async with self._writers.place_in(turn.context) as listener:
            if self._aborted:
                return False
            if time.monotonic() > queued + _FRESH_SECONDS:  # a freeze may have begun
                run_options = replace(run_options, plan_again=True)
            self._runs.append(run := ready.sync.run(approval, run_options))
            self._listener.started(project, run)
            run.listeners.append(listener)
            return (await run.wait()).outcome is Outcome.SUCCEEDED

    async def _require_earlier_stages(self, turn: Turn) -> None:
        """No stage gets what the stages before it no longer have."""
        own = self._order.stage_of(turn)
        earlier = [other for other in self._ready if self._order.stage_of(other) < own]
        undone = await for_each(earlier, lambda other: self._ready[other].sync.is_undone())
        if gone := [
            str(other) for other, is_undone in zip(earlier, undone, strict=True) if is_undone
        ]:
            raise Refused(f"it comes after {some_of(gone)}, which no longer has this revision")

    async def _renewed(self, project: Project, ready: Ready) -> Ready:
        """The cluster may have moved. Git may not: a new commit has passed no earlier stage."""
        then = ready.sync.proposal
        sync = await Sync.prepare(
            project, then.plan.options, earlier=then, pinned=ready.sync.pinned
        )
        now = sync.proposal
        revision = now.plan.revision
        same_commit = revision == then.plan.revision and revision.commit and not revision.dirty
        if not same_commit and now.desired.content != then.desired.content:
            raise Refused("the content in Git changed while it waited for its turn")
        if now.plan.digest != then.plan.digest:
            self._listener.planned_anew(project, await sync.highlighted())
        return replace(ready, sync=sync)

    async def _soak(self, number: int, turns: list[Turn]) -> None:
        later = [turn for turn in self._order.turns if self._order.stage_of(turn) > number]
        if self._any_writes(later):
            if seconds := self._order.stages[number].soak:
                self._listener.say(None, f"stage {number + 1} soaks for {format_duration(seconds)}")
            until = time.monotonic() + seconds

            async def soak(turn: Turn) -> None:
                try:
                    await self._stay_healthy(turn, until)
                except Exception as error:
                    self._listener.say(self._projects[turn], _ending(as_failure(error)))
                    self._went_well = False
                    self._set(turn, State.FAILED)
                    raise _StageFailed from None

            try:
                await together(*map(soak, turns))
            except _StageFailed:
                return
        for turn in turns:
            self._set(turn, State.DONE)

    async def _stay_healthy(self, turn: Turn, until: float | None) -> None:
        """Returns once it is healthy, but not before `until`."""
        project, sync, said = self._projects[turn], self._ready[turn].sync, ""
        self._time_passed = True
        deadline = project.deadline(self.run_options)
        deadline = replace(deadline, at=deadline.at + max(0, (until or 0) - time.monotonic()))
        while True:
            left = (until or 0) - time.monotonic()
            if await sync.is_undone():
                raise RunFailed("it no longer has this revision")
            health = await sync.health_now()
            if complaint := complaint_about(health, soaking=until is not None):
                if complaint.fatal:
                    raise RunFailed(complaint.text)
                if deadline.left <= 0:
                    raise deadline.missed(complaint.text)
                if complaint.text != said:
                    self._listener.say(project, f"waiting: {(said := complaint.text)}")
            elif left <= 0:
                return
            await asyncio.sleep(min(left, _LOOK_SECONDS) if left > 0 else _LOOK_SECONDS)

    async def _pause_before(self, number: int) -> None:
        turns = self._order.in_stage(number)
        contexts = list(dict.fromkeys(turn.context for turn in turns))
        self._time_passed = True
        if not self._any_writes(turns) or await self._listener.may_go_on(number + 1, contexts):
            self._let_in.add(number)
            return
        self._went_well = False
        self._listener.say(None, f"stopped before stage {number + 1}: {some_of(contexts, 8)}")
        for turn in self._order.turns:
            if self._order.stage_of(turn) >= number:
                self._set(turn, State.LEFT_OUT)

    def _any_writes(self, turns: list[Turn]) -> bool:
        waiting = (turn for turn in turns if self._states[turn] is State.WAITING)
        return any(turn not in self._ready or self._ready[turn].writes for turn in waiting)

    def _set(self, turn: Turn, state: State) -> None:
        self._states[turn] = state
        self._moved.set()

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            self._jobs.discard(task)
            self._moved.set()
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self._listener.say(None, _ending(as_failure(error)))
                self.abort(False)

        self._jobs.add(task := asyncio.create_task(job))
        task.add_done_callback(ended)


class _StageFailed(Exception):
    pass


def _ending(error: GitopsError) -> str:
    return f"{'refused' if isinstance(error, Refused) else 'failed'}: {error}"
