"""A run's events, folded into what the panes show."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.model.events import (
    HookOutput,
    Notice,
    Paused,
    RunEvent,
    RunFinished,
    RunStarted,
    StepFinished,
    StepStarted,
    TaskProgress,
    TaskState,
)
from core.model.keys import ObjectKey
from core.model.plan import Plan, Step
from core.model.text import one_line

KEPT_LOG_LINES = 2000


def log_line(text: str) -> str:
    """As it is kept: clipped, so that a log of huge lines cannot fill the memory."""
    return one_line(text.rstrip("\r\n").replace("\t", "    "), 1900)


@dataclass
class TrackedStep:
    tasks: dict[ObjectKey, TaskProgress] = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None


@dataclass
class TrackedRun:
    started: float
    plan: Plan | None = None  # None for a restart
    what: str = "run"
    steps: dict[Step, TrackedStep] = field(default_factory=dict)
    latest: dict[ObjectKey, TaskProgress] = field(default_factory=dict)  # of objects it touched
    logs: dict[tuple[Step, ObjectKey], deque[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    current: Step | None = None
    paused: Step | None = None
    finished: RunFinished | None = None
    ended: float | None = None
    seen: int = 0  # events read so far

    def read(self, events: Sequence[RunEvent], now: float) -> None:
        for event in events[self.seen :]:
            self._fold(event, now)
        self.seen = len(events)

    def _step(self, step: Step) -> TrackedStep:
        return self.steps.setdefault(step, TrackedStep())

    def _fold(self, event: RunEvent, now: float) -> None:
        match event:
            case RunStarted(what, steps):
                self.what = what
                for step, keys in steps:
                    self._step(step).tasks = {
                        key: TaskProgress(step, key, TaskState.PENDING) for key in keys
                    }
            case StepStarted(step):
                self.current, self.paused = step, None
                self._step(step).started = now
            case TaskProgress(step, key):
                self._step(step).tasks[key] = event
                if event.quiet:
                    self.latest.pop(key, None)
                else:
                    self.latest[key] = event
            case HookOutput(step, key, lines):
                log = self.logs.setdefault((step, key), deque(maxlen=KEPT_LOG_LINES))
                log.extend(map(log_line, lines))
            case StepFinished(step):
                self._step(step).ended = now
            case Paused(step):
                self.paused = step
            case Notice(message):
                self.notices.append(message)
            case RunFinished():
                self.finished, self.ended, self.paused = event, now, None
