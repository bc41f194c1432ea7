"""A run's events, folded into the state of each step and task."""

from __future__ import annotations

from itertools import chain, islice

from msgspec import Struct, field

from core.model.keys import ObjectKey
from core.plan.values import Action, Plan, Step
from core.records.values import SharedTask, StepTally
from core.sync.events import (
    Paused,
    RunEvent,
    RunFinished,
    RunStarted,
    StepFinished,
    StepStarted,
    TaskProgress,
    TaskState,
)

_URGENCY = {
    state: rank
    for rank, state in enumerate(
        (TaskState.FAILED, TaskState.WAITING, TaskState.SKIPPED, TaskState.RUNNING, TaskState.DONE)
    )
}
MOST_TASKS = 12  # of one step, hooks aside


class _StepProgress(Struct):
    total: int = 0
    quiet: int = 0  # unchanged and healthy
    tasks: dict[ObjectKey, SharedTask] = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None
    # Few, so that a tally of thousands of tasks reads only these.
    not_done: dict[ObjectKey, SharedTask] = field(default_factory=dict)
    hooks: dict[ObjectKey, SharedTask] = field(default_factory=dict)

    def put(self, task: SharedTask) -> None:
        self.tasks[task.key] = self.not_done[task.key] = task
        if task.state is TaskState.DONE:
            del self.not_done[task.key]
        if task.action is Action.HOOK:
            self.hooks[task.key] = task


class RunProgress:
    def __init__(self, plan: Plan | None) -> None:
        """A restart has no plan."""
        self.current: Step | None = None
        self.paused: Step | None = None
        changing = (t for t in plan.tasks if t.action is not Action.UNCHANGED) if plan else ()
        self._actions = {task.key: task.action for task in changing}
        self._usual = Action.UNCHANGED if plan else Action.UPDATE
        self._steps: dict[Step, _StepProgress] = {}

    def note(self, event: RunEvent, now: float) -> None:
        match event:
            case RunStarted(_, steps):
                self._steps = {step: _StepProgress(len(keys)) for step, keys in steps}
            case StepStarted(step):
                self.current, self.paused = step, None
                self._step(step).started = now
            case TaskProgress(step, key, quiet=True):
                self._step(step).tasks.pop(key, None)
                self._step(step).not_done.pop(key, None)
                self._step(step).quiet += 1
            case TaskProgress(step, key, state, message):
                action = self._actions.get(key, self._usual)
                self._step(step).put(SharedTask(key, action, state, message))
            case StepFinished(step):
                self._step(step).ended = now
            case Paused(step):
                self.paused = step
            case RunFinished():
                self.paused = None

    @property
    def tasks(self) -> list[SharedTask]:
        return [task for step in self._steps.values() for task in step.tasks.values()]

    def state_of(self, step: Step, key: ObjectKey) -> SharedTask | None:
        return self._steps[step].tasks.get(key) if step in self._steps else None

    def tallies(self) -> tuple[StepTally, ...]:
        return tuple(_tally(*each) for each in self._steps.items())

    def _step(self, step: Step) -> _StepProgress:
        return self._steps.setdefault(step, _StepProgress())


def _tally(step: Step, progress: _StepProgress) -> StepTally:
    def urgency(task: SharedTask) -> int:
        return _URGENCY.get(task.state, 0)

    pressing = sorted(progress.not_done.values(), key=urgency)
    unfinished = sum(task.state is not TaskState.SKIPPED for task in pressing)
    done = progress.quiet + len(progress.tasks) - unfinished
    waiting = next((f"{t.key}: {t.message}" for t in pressing if t.state is TaskState.WAITING), "")
    finished = (task for task in progress.tasks.values() if task.state is TaskState.DONE)
    first = tuple(islice(chain(pressing, finished), MOST_TASKS))
    listed = (*first, *sorted((t for t in progress.hooks.values() if t not in first), key=urgency))
    return StepTally(step, progress.total, done, waiting, listed, progress.started, progress.ended)
