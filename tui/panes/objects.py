"""The project's objects by phase and wave, with the unchanged ones folded away."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from core.model.events import TaskState
from core.model.health import HEALTHY, HealthState
from core.model.keys import ObjectKey
from core.model.plan import APPLYING, Action, Phase, Plan, Step, Task
from core.model.text import counted
from core.model.view import Dependant
from tui.presentation.signs import ACTIONS, HEALTH, STATES, Look, look_of
from tui.presentation.times import age
from tui.project_status import ProjectStatus
from tui.widgets.lines import Line, crop, prose, shorten, spread, width_of
from tui.widgets.viewport import ListView, Watch

_MOST_JUST_SYNCED = 50
_ROOMY = 54  # from this width on, a row has both its sync state and its health
# kubectl's short names, for when the kind would crowd out the name.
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
def _names(key: ObjectKey) -> str:
    prefixes = (_SHORT_KINDS.get(key.kind, ""), key.kind, key.namespace)
    return " ".join(f"{prefix}/{key.name}" for prefix in prefixes).lower()


def _label(key: ObjectKey, width: int, with_namespace: bool) -> Line:
    name = f"{key.namespace}/{key.name}" if with_namespace and key.namespace else key.name
    kind = key.kind
    if len(kind) + 1 + len(name) > width:
        kind = shorten(_SHORT_KINDS.get(kind, kind), max(width - len(name) - 1, width * 2 // 5, 6))
    return [(f"{kind} ", "dim"), (shorten(name, max(1, width - len(kind) - 1)), "")]


class ObjectsPane(ListView[Row]):
    title = "Objects"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self.filter = ""
        self.selected: set[ObjectKey] = set()
        self.unfolded = False
        self.tree = False
        self._watch = Watch()
        self._plan_watch = Watch()
        self._tasks: list[Task] = []
        self._with_columns: set[Step] = set()
        self._keys: list[ObjectKey] = []
        self._namesakes: Counter[tuple[str, str]] = Counter()
        self._kept: set[ObjectKey] = set()
        self._kept_watch = Watch()
        self._words_sought: list[tuple[str, bool]] = []

    @property
    def key(self) -> ObjectKey | None:
        """The object under the cursor."""
        row = self.current
        if isinstance(row, Child):
            return row.dependant.key
        return row.key if isinstance(row, Task) else None

    def matches(self, task: Task) -> bool:
        """Every word of the filter is in its kind, namespace, name or state; none that has a !."""
        health = self.status.view.health.get(task.key)
        state = f"{task.action} {look_of(task).word} {HEALTH[health.state].word if health else ''}"
        text = f"{_names(task.key)} {state}"
        return all((word in text) is wanted for word, wanted in self._words_sought)

    def toggle_selected(self) -> None:
        if isinstance(task := self.current, Task):
            self.selected ^= {task.key}
            self.move(1)

    def set_filter(self, text: str) -> None:
        self.filter = text.strip()
        words = [word for word in text.lower().split() if word != "!"]
        self._words_sought = [(word.removeprefix("!"), word[0] != "!") for word in words]

    def toggle_tree(self) -> None:
        while self.tree and isinstance(self.current, Child):
            self.cursor -= 1
        self.tree = not self.tree

    def go_to(self, key: ObjectKey) -> None:
        self.set_filter("")
        self.update()
        found = (n for n, row in enumerate(self.rows) if isinstance(row, Task) and row.key == key)
        self.cursor = next(found, self.cursor)

    def unhealthy(self) -> list[ObjectKey]:
        """The degraded ones, in the list's order; with none, any that is not ready."""
        self.update()
        health = self.status.view.health
        present = dict.fromkeys(t.key for t in self._tasks if t.action is not Action.CREATE)
        keys = [key for key in present if key in health and not health[key].settled]
        return [key for key in keys if health[key].state is HealthState.DEGRADED] or keys

    def chosen(self) -> tuple[ObjectKey, ...]:
        """The selected objects. A rename stands for both of its names."""
        renames = (t.renamed_from or t.renamed_to for t in self._tasks if t.key in self.selected)
        return tuple(sorted(self.selected.union(filter(None, renames))))

    def update(self) -> None:
        view, run, plan = self.status.view, self.status.own_run, self.status.listed
        if plan is None:
            self.rows, self._watch = (), Watch()
            return
        if self._plan_watch.changed(plan):
            self._take(plan)
        touched = (run.seen if run else 0, self.unfolded, self.filter)
        folds = not (self.unfolded or self.filter) and plan.counts[Action.UNCHANGED]
        if self._kept_watch.changed(plan, view.health, *touched) and folds:
            kept = self._worth_listing()
            self._kept = self._kept if kept == self._kept else kept
        tree = view.dependants if self.tree else None
        health = view.health if self.filter else None
        if self._watch.changed(plan, self._kept, health, tree, self.filter, self.unfolded):
            was = self.current
            self.set_rows(self._rows(plan))
            stayed = was and self.current and self.identity(was) == self.identity(self.current)
            if self.filter and not stayed:
                self.move(-self.cursor)
            elif was is None:
                tasks = [(n, row) for n, row in enumerate(self.rows) if isinstance(row, Task)]
                changes = (n for n, task in tasks if self.is_stop(task))
                ailing = (n for n, t in tasks if not view.health.get(t.key, HEALTHY).settled)
                self.move(next(chain(changes, ailing), len(self.rows)) - self.cursor)

    def _take(self, plan: Plan) -> None:
        self._tasks = list(plan.tasks)
        if (keys := [task.key for task in plan.tasks]) != self._keys:
            self._keys, distinct = keys, set(keys)
            several = len({key.namespace for key in distinct} - {""}) > 1
            self._namesakes = Counter((key.kind, key.name) for key in distinct if several)
            self.selected &= distinct

    def _worth_listing(self) -> set[ObjectKey]:
        """The objects that stay out of the fold, even if they are unchanged."""
        run = self.status.own_run
        kept = self.status.unsettled.union(self.selected, filter(None, [self.key]))
        if run and len(run.latest) <= _MOST_JUST_SYNCED:
            kept.update(run.latest)
        return kept

    def _rows(self, plan: Plan) -> list[Row]:
        view = self.status.view
        if self.filter:
            tasks = [task for task in self._tasks if self.matches(task)]
        elif self.unfolded:
            tasks = self._tasks
        else:
            kept, unchanged = self._kept, Action.UNCHANGED
            tasks = [
                task
                for task in self._tasks
                if task.action is not unchanged or task.surplus or task.warnings or task.key in kept
            ]
        rows: list[Row] = []
        self._with_columns = set()
        notices = len(plan.notices + plan.dangers + plan.obstacles) + bool(plan.rolled_back)
        if notices and not self.filter:
            rows.append(Notices(notices))
        place: tuple[Phase, int] | None = None
        for task in tasks:
            if place != (task.phase, task.wave):
                place = (task.phase, task.wave)
                rows.append(task.step)
            rows.append(task)
            if self.tree and view.dependants.get(task.key):
                self._with_columns.add(task.step)
                rows += family(task.key, view.dependants.get(task.key, ()))
        if not self.filter and (self.unfolded or len(tasks) < len(self._tasks)):
            rows.append(Fold(len(self._tasks) - len(tasks)))
        return rows

    def identity(self, row: Row) -> Hashable:
        if isinstance(row, Task):
            return (row.key, row.phase) if row.action is Action.HOOK else row.key
        return (row.dependant.key,) if isinstance(row, Child) else type(row).__name__

    def height_of(self, row: Row, width: int) -> int:
        return 1

    def selectable(self, row: Row) -> bool:
        return not isinstance(row, Step)

    def is_stop(self, row: Row) -> bool:
        return isinstance(row, Task) and (row.differs or row.action is Action.UNKNOWN)

    def text(self) -> str:
        key = self.key
        return f"{key.kind.lower()}/{key.name}" if key else ""

    def empty(self, width: int) -> list[Line]:
        if self.status.view.plan is None:
            return []
        hint = "Nothing matches. Esc clears the filter." if self.filter else "No objects."
        return prose(hint, width, "dim")

    def footnote(self) -> Line:
        shown = sum(isinstance(row, Task) for row in self.rows) if self.filter else 0
        return [
            (f"/{shorten(self.filter, 12)}" if self.filter else "", "accent"),
            (f" {shown} of {len(self._tasks)}  " if self.filter else "", "dim"),
            (f"{len(self.selected)} selected" if self.selected else "", "accent"),
        ] * bool(self.filter or self.selected)

    def draw(self, row: Row, width: int) -> list[Line]:
        line: Line
        match row:
            case Step():
                columns = _columns("ready", "rst", "age") * (row in self._with_columns)
                heading = [(f"{row} ", "title dim"), ("─" * width, "border")]
                line = [*crop(heading, 0, width - len(columns)), (columns, "dim")]
            case Fold(0):
                line = [(" = fold the unchanged", "dim")]
            case Fold(unchanged):
                line = [(f" = {unchanged} unchanged", "dim")]
            case Notices(number):
                line = [(f" ! {counted(number, 'notice')}", "warning")]
            case Child():
                line = self._child(row, width)
            case Task():
                look = self._just_done(row) or look_of(row)
                lead = [("x" if row.key in self.selected else " ", "key"), (look.sign, look.role)]
                words = self._words(row, roomy=width >= _ROOMY)
                line = self._row([*lead, (" ", "")], row.key, words, width)
        return [line]

    def _just_done(self, task: Task) -> Look | None:
        """What our last run did to an object that is now as Git has it."""
        run = self.status.own_run
        done = (
            run and task.action is Action.UNCHANGED and run.progress.state_of(task.step, task.key)
        )
        if done and done.action in APPLYING and done.state is TaskState.DONE:
            return Look(ACTIONS[done.action].sign, f"{done.action}d", "good")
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
        return spread([*lead, *_label(key, room, False)], words, width)

    def _row(self, lead: Line, key: ObjectKey, words: Line, width: int) -> Line:
        room = width - width_of(lead) - width_of(words)
        namesakes = self._namesakes[key.kind, key.name]
        # The namespace gives way to the name, unless it is what tells two rows apart.
        label = _label(key, room, namesakes > 1 or (namesakes == 1 and len(str(key)) <= room))
        return spread([*lead, *label], words, width)

    def _words(self, task: Task, roomy: bool) -> Line:
        """Sync state and health; with room for one word, the one that matters more."""
        done = self._just_done(task)
        sync = done or look_of(task)
        health = self.status.view.health.get(task.key)
        other = HEALTH[health.state] if health and self.status.current else None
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
        running = self.status.running
        step = running.latest.get(task.key) if running else None
        if step and step.state is not TaskState.PENDING and step.step.phase is task.phase:
            other, urgent = STATES[step.state], True
        if roomy:
            second = (f" {other.word:11}", other.role) if other else (" " * 12, "")
            return [(f" {sync.word:9}", sync.role), second]
        look = other if other and urgent else sync
        return [(f" {look.word}", look.role)]
