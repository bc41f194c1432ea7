"""Everything that a front end may show of one project at one moment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum

from msgspec import Struct, field

from core.model.errors import GitopsError
from core.model.events import Outcome, TaskState
from core.model.health import Health
from core.model.keys import ObjectKey
from core.model.plan import Action, Plan, Step
from core.model.request import Request
from core.model.source import Commit, Revision


class Link(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"  # the server is slow to answer, or a watch is being restored
    DISCONNECTED = "disconnected"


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


class ClusterEvent(Struct, frozen=True):
    """Kubernetes Events about one object with one reason and text, folded together."""

    key: ObjectKey
    warning: bool
    reason: str
    message: str
    count: int
    last_seen: float


class Exit(Struct, frozen=True):
    code: int
    reason: str  # such as Error or OOMKilled
    time: float | None
    message: str = ""


class Container(Struct, frozen=True):
    name: str
    ready: bool = False
    restarts: int = 0
    running: bool = False
    waiting: str = ""  # the reason, such as CrashLoopBackOff
    message: str = ""
    last_exit: Exit | None = None
    init: bool = False

    @property
    def has_log(self) -> bool:
        return self.running or self.last_exit is not None

    @property
    def failing(self) -> bool:
        stuck = self.waiting not in ("", "ContainerCreating", "PodInitializing")
        return stuck or (not self.ready and self.last_exit is not None and self.last_exit.code != 0)


class Dependant(Struct, frozen=True):
    """A ReplicaSet, Job or Pod below one of the project's objects."""

    key: ObjectKey
    health: Health
    children: tuple[Dependant, ...] = ()
    created: float = 0.0
    containers: tuple[Container, ...] = ()  # of a Pod

    @property
    def pods(self) -> tuple[Dependant, ...]:
        """Itself, if it is one."""
        return (self,) if self.key.kind == "Pod" else pods_in(self.children)


def pods_in(dependants: Iterable[Dependant]) -> tuple[Dependant, ...]:
    return tuple(pod for each in dependants for pod in each.pods)


class LogLine(Struct, frozen=True):
    pod: str
    container: str
    time: float
    text: str
    remark: bool = False  # our words about the log, such as where a container ended


class RestartPlan(Struct, frozen=True):
    key: ObjectKey
    context: str
    uid: str
    impact: tuple[str, ...]


class ProjectView(Struct, frozen=True, eq=False):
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
    pods_unreadable: str | None = None
    events: tuple[ClusterEvent, ...] = ()  # newest first
    events_unreadable: str | None = None
    history: tuple[SyncRecord, ...] = ()  # newest first
    other_run: SharedRun | None = None  # someone else's, running or interrupted
    request: Request | None = None  # anyone's, for signatures
    last_run: SharedRun | None = None  # anyone's, once it has ended
    # Those of the revision and the history that Git still has.
    commits: Mapping[str, Commit] = field(default_factory=dict)

    def pods_of(self, key: ObjectKey) -> tuple[Dependant, ...]:
        """Below one of the project's objects, or below one of their dependants."""
        if key in self.dependants:
            return pods_in(self.dependants[key])
        return next((each.pods for _, each in self._all_dependants() if each.key == key), ())

    def owner_of(self, key: ObjectKey) -> ObjectKey | None:
        """The project's object that a dependant is below."""
        return next((owner for owner, each in self._all_dependants() if each.key == key), None)

    def _all_dependants(self) -> Iterator[tuple[ObjectKey, Dependant]]:
        for owner, roots in self.dependants.items():
            below = list(roots)
            for each in below:
                yield owner, each
                below += each.children
