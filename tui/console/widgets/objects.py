"""The project's objects by phase and wave, with the unchanged ones folded away."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from itertools import chain

from core.health.values import HEALTHY, HealthState
from core.model.keys import ObjectKey
from core.plan.values import Action, Phase, Plan, Step, Task
from tui.console.last_seen import LastSeen
from tui.console.state.project_status import ProjectStatus
from tui.console.text.object_rows import Child, Fold, Notices, Row, RowLooks, family, names_of
from tui.console.widgets.views import ListView
from tui.console.word_filter import passes
from tui.presentation.lines import Line, prose, shorten
from tui.presentation.plan import is_worth_showing
from tui.presentation.signs import HEALTH, look_of

_MOST_JUST_SYNCED = 50


class ObjectsPane(ListView[Row]):
    title = "Objects"
    takes_focus = True
    one_line_rows = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self.filter = ""
        self.selected: set[ObjectKey] = set()
        self.unfolded = False
        self.shows_tree = False
        self._seen = LastSeen()
        self._plan_seen = LastSeen()
        self._tasks: list[Task] = []
        self._looks = RowLooks(status)
        self._keys: list[ObjectKey] = []
        self._kept: set[ObjectKey] = set()
        self._kept_seen = LastSeen()

    @property
    def key(self) -> ObjectKey | None:
        """The object under the cursor."""
        row = self.current
        if isinstance(row, Child):
            return row.dependant.key
        return row.key if isinstance(row, Task) else None

    def matches(self, task: Task) -> bool:
        """The filter looks at its kind, namespace, name and state."""
        health = self.status.view.health.get(task.key)
        state = f"{task.action} {look_of(task).word} {HEALTH[health.state].word if health else ''}"
        return passes(self.filter, f"{names_of(task.key)} {state}")

    def toggle_selected(self) -> None:
        if isinstance(task := self.current, Task):
            self.selected ^= {task.key}
            self.move(1)

    def select_all(self) -> None:
        listed = {row.key for row in self.rows if isinstance(row, Task)}
        self.selected = set() if listed <= self.selected else self.selected | listed

    def set_filter(self, text: str) -> None:
        self.filter = text.strip()

    def toggle_tree(self) -> None:
        while self.shows_tree and isinstance(self.current, Child):
            self.cursor -= 1
        self.shows_tree = not self.shows_tree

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
            self.rows, self._seen = (), LastSeen()
            return
        if self._plan_seen.changed(plan):
            self._take(plan)
        touched = (run.seen if run else 0, self.unfolded, self.filter)
        folds = not (self.unfolded or self.filter) and plan.counts[Action.UNCHANGED]
        if self._kept_seen.changed(plan, view.health, *touched) and folds:
            kept = self._worth_listing()
            self._kept = self._kept if kept == self._kept else kept
        tree = view.dependants if self.shows_tree else None
        health = view.health if self.filter else None
        if self._seen.changed(
            plan, run and run.finished, self._kept, health, tree, self.filter, self.unfolded
        ):
            was = self.current
            self.set_rows(self._rows(plan))
            stayed = was and self.current and self.identity(was) == self.identity(self.current)
            if self.filter and not stayed:
                self.move(-self.cursor)
            elif was is None:
                tasks = [(n, row) for n, row in enumerate(self.rows) if isinstance(row, Task)]
                tasks.sort(key=lambda each: each[1].action is Action.HOOK)
                changes = (n for n, task in tasks if self.is_stop(task))
                ailing = (n for n, t in tasks if not view.health.get(t.key, HEALTHY).settled)
                order = chain(changes, ailing) if view.plan else chain(ailing, changes)
                self.move(next(order, len(self.rows)) - self.cursor)

    def _take(self, plan: Plan) -> None:
        self._tasks = list(plan.tasks)
        if (keys := [task.key for task in plan.tasks]) != self._keys:
            self._keys, distinct = keys, set(keys)
            several = len({key.namespace for key in distinct} - {""}) > 1
            self._looks.namesakes = Counter((key.kind, key.name) for key in distinct if several)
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
            tasks = [t for t in self._tasks if is_worth_showing(t) or t.key in self._kept]
        rows: list[Row] = []
        self._looks.with_columns = set()
        notices = len(plan.notices + plan.dangers + plan.obstacles) + bool(plan.rolled_back)
        if notices and not self.filter:
            rows.append(Notices(notices))
        place: tuple[Phase, int] | None = None
        for task in tasks:
            if view.plan and place != (task.phase, task.wave):
                place = (task.phase, task.wave)
                rows.append(task.step)
            rows.append(task)
            if self.shows_tree and view.dependants.get(task.key):
                self._looks.with_columns.add(task.step)
                rows += family(task.key, view.dependants.get(task.key, ()))
        if not self.filter and (self.unfolded or len(tasks) < len(self._tasks)):
            listed, run = {task.key for task in tasks}, self.status.own_run
            folded = (task for task in self._tasks if task.key not in listed)
            written = sum(map(bool, map(self._looks.just_done, folded))) if run else 0
            rows.append(Fold(len(self._tasks) - len(tasks) - written, written))
        return rows

    def identity(self, row: Row) -> Hashable:
        if isinstance(row, Task):
            return (row.key, row.phase) if row.action is Action.HOOK else row.key
        return (row.dependant.key,) if isinstance(row, Child) else type(row).__name__

    def selectable(self, row: Row) -> bool:
        return not isinstance(row, Step)

    def is_stop(self, row: Row) -> bool:
        return isinstance(row, Task) and (row.differs or row.action is Action.UNKNOWN)

    def text(self) -> str:
        key = self.key
        return f"{key.kind.lower()}/{key.name}" if key else ""

    def empty(self, width: int) -> list[Line]:
        if self.status.listed is None:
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
        selected = isinstance(row, Task) and row.key in self.selected
        return [self._looks.draw(row, width, selected=selected)]
