"""The kinds of row in the list of objects, and how each is drawn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from core.health.values import HealthState
from core.model.keys import ObjectKey
from core.model.text import counted
from core.plan.values import APPLYING, Action, Step, Task
from core.session.values import Dependant
from core.sync.events import TaskProgress, TaskState
from tui.console.state.project_status import ProjectStatus
from tui.presentation.lines import Line, crop, joined, shorten, spread, width_of
from tui.presentation.signs import HEALTH, STATES, Look, look_of
from tui.presentation.times import age

_ROOMY = 54  # from this width on, a row has both its sync state and its health
_LONGEST_KIND = 11  # in a narrow list
DONE = "✓"
# kubectl's short names, for the kinds that would crowd out the name.
_SHORT_KINDS = {
    "ConfigMap": "cm",
    "CronJob": "cj",
    "CustomResourceDefinition": "crd",
    "DaemonSet": "ds",
    "Deployment": "deploy",
    "HorizontalPodAutoscaler": "hpa",
    "Ingress": "ing",
    "Namespace": "ns",
    "NetworkPolicy": "netpol",
    "PersistentVolume": "pv",
    "PersistentVolumeClaim": "pvc",
    "PodDisruptionBudget": "pdb",
    "ReplicaSet": "rs",
    "Service": "svc",
    "ServiceAccount": "sa",
    "StatefulSet": "sts",
}


class Child(NamedTuple):
    dependant: Dependant
    depth: int
    owner: ObjectKey
    parent: str  # its name


class Fold(NamedTuple):
    unchanged: int
    written: int = 0  # by our last run


class Notices(NamedTuple):
    number: int


Row = Task | Step | Child | Fold | Notices


def family(
    owner: ObjectKey, dependants: Iterable[Dependant], depth: int = 0, parent: str = ""
) -> Iterator[Child]:
    for dependant in dependants:
        yield Child(dependant, depth, owner, parent or owner.name)
        yield from family(owner, dependant.children, depth + 1, dependant.key.name)


def _columns(ready: str, restarts: str, since: str) -> str:
    return f" {ready:>5} {restarts:>3} {since:>4}"


@lru_cache(maxsize=32768)
def names_of(key: ObjectKey) -> str:
    """Each way to write it that a filter should find."""
    prefixes = (_SHORT_KINDS.get(key.kind, ""), key.kind, key.namespace)
    return " ".join(f"{prefix}/{key.name}" for prefix in prefixes).lower()


def _kind(kind: str, list_width: int) -> str:
    """One form for each kind in a list, however long a row's name is."""
    longest = _LONGEST_KIND if list_width < _ROOMY else _LONGEST_KIND + 3
    return kind if len(kind) <= longest else shorten(_SHORT_KINDS.get(kind, kind), longest)


def _label(key: ObjectKey, kind: str, width: int, with_namespace: bool) -> Line:
    name = f"{key.namespace}/{key.name}" if with_namespace and key.namespace else key.name
    return [(f"{kind} ", "dim"), (shorten(name, max(1, width - len(kind) - 1)), "")]


class RowLooks:
    def __init__(self, status: ProjectStatus) -> None:
        self.status = status
        self.with_columns: set[Step] = set()  # those that have pods listed
        self.namesakes: Counter[tuple[str, str]] = Counter()  # empty with one namespace

    def draw(self, row: Row, width: int, *, selected: bool) -> Line:
        line: Line
        match row:
            case Step():
                columns = _columns("ready", "rst", "age") * (row in self.with_columns)
                heading = [(f"{row} ", "title dim"), ("─" * width, "border")]
                line = [*crop(heading, 0, width - len(columns)), (columns, "dim")]
            case Fold(0, 0):
                line = [(" = fold the unchanged", "dim")]
            case Fold(unchanged, written):
                parts = [[(f"{DONE} {written} more synced", "good")] * bool(written)]
                parts.append([(f"= {unchanged} unchanged", "dim")] * bool(unchanged))
                line = [(" ", ""), *joined(parts)]
            case Notices(number):
                line = [(f" ! {counted(number, 'notice')}", "warning")]
            case Child():
                line = self._child(row, width)
            case Task():
                look = self._sign(row)
                lead = [("x" if selected else " ", "key"), (look.sign, look.role)]
                words = self._words(row, roomy=width >= _ROOMY)
                line = self._row([*lead, (" ", "")], row.key, words, width)
        return line

    def _sign(self, task: Task) -> Look:
        """Failing, done and still to do differ by their sign."""
        health, step = self._health(task), self._in_run(task)
        if health and health.role == "bad":
            return health
        if step and step.state in (TaskState.DONE, TaskState.FAILED):
            return Look(DONE, "", "good") if step.state is TaskState.DONE else STATES[step.state]
        if self.status.view.plan is None and health:
            return health._replace(sign="·") if health.sign == "=" else health
        return self.just_done(task) or look_of(task)

    def _health(self, task: Task) -> Look | None:
        health = self.status.view.health.get(task.key)
        return HEALTH[health.state] if health and self.status.sees_cluster else None

    def _in_run(self, task: Task) -> TaskProgress | None:
        running = self.status.running
        step = running.latest.get(task.key) if running else None
        began = step and step.state is not TaskState.PENDING and step.step.phase is task.phase
        return step if began else None

    def just_done(self, task: Task) -> Look | None:
        """What our last run did to an object that is now as Git has it."""
        run = self.status.own_run
        done = (
            run and task.action is Action.UNCHANGED and run.progress.state_of(task.step, task.key)
        )
        if done and done.action in APPLYING and done.state is TaskState.DONE:
            return Look(DONE, f"{done.action}d", "good")
        return None

    def _child(self, row: Child, width: int) -> Line:
        child, look = row.dependant, HEALTH[row.dependant.health.state]
        pods = child.pods
        if child.key.kind == "Pod":
            ready = [each.ready for each in child.containers if each.running or not each.init]
        else:
            ready = [pod.health.settled for pod in pods]
        restarts = sum(each.restarts for pod in pods for each in pod.containers)
        since = age(self.status.now - child.created) if child.created else ""
        columns = _columns(f"{sum(ready)}/{len(ready)}", str(restarts), since)
        words = [
            (f" {look.word}" * (width >= _ROOMY and not child.health.settled), look.role),
            (columns, "dim" if child.health.settled else look.role),
        ]
        lead = [(f"  {' ' * row.depth}└ ", "border"), (f"{look.sign} ", look.role)]
        room, key = width - width_of(lead) - width_of(words), child.key
        if len(key.kind) + len(key.name) >= room and key.name.startswith(f"{row.parent}-"):
            key = key._replace(name=f"…{key.name.removeprefix(row.parent)}")
        return spread(
            [*lead, *_label(key, "rs" if key.kind == "ReplicaSet" else key.kind, room, False)],
            words,
            width,
        )

    def _row(self, lead: Line, key: ObjectKey, words: Line, width: int) -> Line:
        room = width - width_of(lead) - width_of(words)
        namesakes = self.namesakes[key.kind, key.name]
        # The namespace gives way to the name, unless it is what tells two rows apart.
        label = _label(
            key,
            _kind(key.kind, width),
            room,
            namesakes > 1 or (namesakes == 1 and len(str(key)) <= room),
        )
        return spread([*lead, *label], words, width)

    def _words(self, task: Task, roomy: bool) -> Line:
        """Sync state and health; with room for one word, the one that matters more."""
        done = self.just_done(task)
        sync = done or look_of(task)
        health = self.status.view.health.get(task.key)
        other = seen = self._health(task)
        if self.status.view.plan is None:
            return [(f" {(other or sync).word}", (other or sync).role)]
        if task.action is Action.UNCHANGED:
            telling = done or task.surplus or task.warnings
            urgent = not (telling and health and health.settled)
        else:
            urgent = (
                health is not None and health.state is HealthState.DEGRADED and sync.sign == "~"
            )
        if task.action is Action.HOOK and other and other.role == "bad":
            urgent = True
        elif task.action in (Action.CREATE, Action.HOOK, Action.UNKNOWN):
            other = None
        if step := self._in_run(task):
            failing = step.state is TaskState.WAITING and seen and seen.role == "bad"
            other, urgent = seen if failing else STATES[step.state], True
        if roomy:
            second = (f" {other.word:11}", other.role) if other else (" " * 12, "")
            return [(f" {sync.word:9}", sync.role), second]
        look = other if other and urgent else sync
        return [(f" {look.word}", look.role)]
