"""Everything that a front end may show of one project at one moment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum

from msgspec import Struct, field

from core.approval.requests import Request
from core.controllers.values import Controlled
from core.health.values import Health
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.plan.values import Plan
from core.records.values import SharedRun, SyncRecord
from core.source.values import Commit, Revision


class Link(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"  # the server is slow to answer, or a watch is being restored
    DISCONNECTED = "disconnected"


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
    ports: tuple[int, ...] = ()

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
    # With no plan: the inventory's objects, each `unknown`. It is to look at, and never runs.
    on_record: Plan | None = None
    only_git_fails: bool = False  # then all that follows is current, in spite of `error`
    images: tuple[str, ...] = ()  # those that its workloads run
    health: Mapping[ObjectKey, Health] = field(default_factory=dict)
    dependants: Mapping[ObjectKey, tuple[Dependant, ...]] = field(default_factory=dict)
    pods_unreadable: str | None = None
    events: tuple[ClusterEvent, ...] = ()  # newest first
    events_unreadable: str | None = None
    history: tuple[SyncRecord, ...] = ()  # newest first
    other_run: SharedRun | None = None  # someone else's, running or interrupted
    controller: Controlled | None = None  # the Argo CD, Flux or Helm that deploys it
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
