"""A project's history and the progress of its run, as the cluster records them."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct

from core.model.keys import ObjectKey
from core.plan.values import Action, Step
from core.records.recipe import Recipe
from core.sync.events import Outcome, TaskState


class SyncDetails(Struct, frozen=True):
    content: str = ""  # the hash of all the objects that it built
    touched: tuple[tuple[Action, ObjectKey], ...] = ()  # what it wrote, deleted or ran
    unlisted: int | None = None  # it touched this many more; None: that is not known
    signers: tuple[str, ...] = ()
    break_glass: str | None = None  # why it passed a freeze or missing approvals


class SyncRecord(Struct, frozen=True):
    """One line of a project's history."""

    number: int
    what: str  # sync, prune or rollback
    who: str
    started: float
    finished: float
    outcome: Outcome
    message: str
    commit: str | None
    ref: str | None
    restorable: bool  # False when uncommitted files were synced
    partial: bool
    counts: Mapping[str, int]
    details: SyncDetails | None = None  # None: its writer kept none
    recipe: Recipe | None = None


class SharedTask(Struct, frozen=True):
    key: ObjectKey
    action: Action
    state: TaskState
    message: str = ""


class StepTally(Struct, frozen=True):
    step: Step
    total: int
    done: int
    waiting_for: str = ""
    tasks: tuple[SharedTask, ...] = ()  # those worth a line, the most urgent first
    started: float | None = None
    ended: float | None = None


class SharedRun(Struct, frozen=True):
    """A run as the cluster records it, for other consoles to see."""

    who: str
    what: str
    commit: str | None
    started: float
    steps: tuple[StepTally, ...]
    current: Step | None
    alive: bool  # False: its heartbeat stopped, so it was interrupted at `current`
    paused: Step | None = None  # it waits for approval of this step
