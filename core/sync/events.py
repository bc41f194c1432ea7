"""What a run reports. The console, the command line and the history all read this one stream."""

from __future__ import annotations

from enum import StrEnum

from msgspec import Struct

from core.model.keys import ObjectKey
from core.plan.values import Step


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


class RunStarted(Struct, frozen=True):
    what: str  # sync, prune, rollback or restart
    steps: tuple[tuple[Step, tuple[ObjectKey, ...]], ...]


class StepStarted(Struct, frozen=True):
    step: Step


class TaskProgress(Struct, frozen=True):
    step: Step
    key: ObjectKey
    state: TaskState
    message: str = ""  # what happened, or what is waited for and why
    quiet: bool = False  # an unchanged, healthy object: not worth a line of its own


class HookOutput(Struct, frozen=True):
    step: Step
    key: ObjectKey
    lines: tuple[str, ...]


class StepFinished(Struct, frozen=True):
    step: Step


class Paused(Struct, frozen=True):
    """The run waits for `Run.proceed` before this step."""

    step: Step


class Notice(Struct, frozen=True):
    message: str


class RunFinished(Struct, frozen=True):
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
