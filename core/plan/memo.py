"""The tasks that each comparison led to, so that planning again costs only what changed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping

from core.model.keys import ObjectKey, replaced_keys
from core.observe.values import Comparison, Ownership
from core.plan.order import task_rank
from core.plan.values import Action, Task
from core.records.inventory import Inventory

# Ranking them all is cheaper than finding the places of more than one in this many.
_FEW = 16


class Memo:
    """For one Desired and one Options. It only saves time.

    Most tasks are quiet: unchanged, and without a note. No later step of planning alters one.
    """

    def __init__(self) -> None:
        self._comparisons: Mapping[ObjectKey, Comparison] = {}
        self._ownership = Ownership()
        self._quiet: dict[ObjectKey, Task] = {}
        self._ranked: list[Task] = []  # the quiet ones
        self._others: dict[ObjectKey, tuple[Task, ...]] = {}
        self._unlisted: tuple[Inventory, set[ObjectKey]] | None = None

    def use(self, ownership: Ownership) -> None:
        """Who owns an object is not in its comparison."""
        if ownership != self._ownership:
            self._ownership, self._comparisons = ownership, {}

    def update(
        self,
        comparisons: Mapping[ObjectKey, Comparison],
        tasks_for: Callable[[ObjectKey], tuple[Task, ...]],
    ) -> list[Task]:
        """Returns the tasks that are not quiet."""
        if list(comparisons) != list(self._comparisons):
            self._quiet, self._ranked, self._others, self._comparisons = {}, [], {}, {}
            self._unlisted = None
        # What becomes of a refusal depends on other objects, and of a hook on the inventory.
        again = [
            key
            for key, tasks in self._others.items()
            if comparisons[key].refusal or any(task.action is Action.HOOK for task in tasks)
        ]
        gone, new = list[Task](), list[Task]()
        for key in dict.fromkeys([*replaced_keys(self._comparisons, comparisons), *again]):
            tasks = tasks_for(key)
            if key in self._quiet:
                gone.append(self._quiet.pop(key))
            if len(tasks) == 1 and _is_quiet(tasks[0]) and not comparisons[key].refusal:
                self._others.pop(key, None)
                self._quiet[key] = tasks[0]
                new += tasks
            else:
                self._others[key] = tasks
        if len(gone) * _FEW > len(self._ranked):
            self._ranked, new = [], list(self._quiet.values())
        else:
            for task in gone:
                del self._ranked[bisect_left(self._ranked, task_rank(task), key=task_rank)]
        self._ranked, self._comparisons = self.among_quiet(new), comparisons
        return [task for tasks in self._others.values() for task in tasks]

    def among_quiet(self, tasks: list[Task]) -> list[Task]:
        """These and the quiet ones, in running order."""
        if len(tasks) * _FEW > len(self._ranked):
            return sorted(self._ranked + tasks, key=task_rank)
        merged = self._ranked.copy()
        for task in reversed(tasks):
            merged.insert(bisect_left(merged, task_rank(task), key=task_rank), task)
        return merged

    def not_in(self, inventory: Inventory) -> set[ObjectKey]:
        """The compared objects that it does not list."""
        if self._unlisted is None or self._unlisted[0] is not inventory:
            self._unlisted = (inventory, self._comparisons.keys() - inventory.entries.keys())
        return self._unlisted[1]


def _is_quiet(task: Task) -> bool:
    return task.action is Action.UNCHANGED and not task.notes
