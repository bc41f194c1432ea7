"""What a run reports. The console, the command line and the history all read this one stream."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from core.model.keys import ObjectKey
from core.model.plan import Step


class TaskState(StrEnum):
    PENDING = "pending"
    RUNNING = "running"  # the request is under way
    WAITING = "waiting"  # written; not yet healthy, finished or gone
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REFUSED = "refused"  # nothing was written
    ABORTED = "aborted"
    INTERRUPTED = "interrupted"  # the runner died; a later run says so in the history


@dataclass(frozen=True)
class RunStarted:
    what: str  # sync, prune, rollback or restart
    steps: tuple[tuple[Step, tuple[ObjectKey, ...]], ...]


@dataclass(frozen=True)
class StepStarted:
    step: Step


@dataclass(frozen=True)
class TaskProgress:
    step: Step
    key: ObjectKey
    state: TaskState
    message: str = ""  # what happened, or what is waited for and why
    quiet: bool = False  # an unchanged, healthy object: not worth a line of its own


@dataclass(frozen=True)
class HookOutput:
    step: Step
    key: ObjectKey
    lines: tuple[str, ...]


@dataclass(frozen=True)
class StepFinished:
    step: Step


@dataclass(frozen=True)
class Paused:
    """The run waits for `Run.proceed` before this step."""

    step: Step


@dataclass(frozen=True)
class Notice:
    message: str


@dataclass(frozen=True)
class RunFinished:
    outcome: Outcome
    message: str


RunEvent = (
    RunStarted
    | StepStarted
    | TaskProgress
    | HookOutput
    | StepFinished
    | Paused
    | Notice
    | RunFinished
)
