"""Everything that a front end may show of one project at one moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from core.model.errors import GitopsError
from core.model.events import Outcome
from core.model.health import Health
from core.model.keys import ObjectKey
from core.model.plan import Plan, Step
from core.model.source import Revision


class Link(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"  # the server is slow to answer, or a watch is being restored
    DISCONNECTED = "disconnected"


@dataclass(frozen=True)
class SyncRecord:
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


@dataclass(frozen=True)
class StepTally:
    step: Step
    total: int
    done: int
    waiting_for: str = ""


@dataclass(frozen=True)
class SharedRun:
    """A run as the cluster records it, for other consoles to see."""

    who: str
    what: str
    commit: str | None
    started: float
    steps: tuple[StepTally, ...]
    current: Step | None
    alive: bool  # False: its heartbeat stopped, so it was interrupted at `current`


@dataclass(frozen=True)
class ClusterEvent:
    """Kubernetes Events about one object with one reason and text, folded together."""

    key: ObjectKey
    warning: bool
    reason: str
    message: str
    count: int
    last_seen: float


@dataclass(frozen=True)
class Dependant:
    """A ReplicaSet, Job or Pod below one of the project's objects."""

    key: ObjectKey
    health: Health
    children: tuple[Dependant, ...] = ()


@dataclass(frozen=True)
class RestartPlan:
    key: ObjectKey
    context: str
    uid: str
    impact: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ProjectView:
    """A field that did not change is the same object as in the view before, so `is` compares."""

    name: str
    context: str = ""
    protected: bool = False
    read_only: str | None = None  # the reason, when nothing may be written
    link: Link = Link.CONNECTING
    activity: str = ""  # long work under way, such as "checking 120 of 900 objects"
    revision: Revision | None = None
    # While `error` is set, `plan` is the last good one, or None, and must not read as current.
    plan: Plan | None = None
    error: GitopsError | None = None
    health: Mapping[ObjectKey, Health] = field(default_factory=dict)
    dependants: Mapping[ObjectKey, tuple[Dependant, ...]] = field(default_factory=dict)
    events: tuple[ClusterEvent, ...] = ()  # newest first
    events_unreadable: str | None = None
    history: tuple[SyncRecord, ...] = ()  # newest first
    other_run: SharedRun | None = None  # someone else's, running or interrupted
