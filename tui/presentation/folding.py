"""The same change in many objects, to be shown once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct

from core.model.fast_json import canonical
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.model.text import counted, some_of
from core.plan.values import Action, Change, Task
from tui.presentation.plan import remarks

_FEWEST = 3


class SameChange(Struct, frozen=True):
    change: Change  # with an origin only if all of them have that one
    keys: tuple[ObjectKey, ...]

    def __str__(self) -> str:
        names = some_of(list(map(str, self.keys)), 1 if self.keys[_FEWEST:] else _FEWEST)
        return f"{counted(len(self.keys), 'object')}: {names}"


class Folding(Struct, frozen=True):
    same: tuple[SameChange, ...]  # the most widespread first
    rest: Sequence[Task]  # without those changes, and without tasks that have nothing else to say


def folded(tasks: Iterable[Task], *, unfold: bool = False) -> Folding:
    tasks = list(tasks)
    alike: dict[object, dict[int, tuple[ObjectKey, Change]]] = {}
    for task in () if unfold else (task for task in tasks if task.action is Action.UPDATE):
        # Two masked values look alike, and need not be.
        for change in (each for each in task.changes if not each.is_masked):
            values = None if change.stamped else canonical([change.live, change.desired])
            alike.setdefault((change.path, values, change.owner), {})[id(change)] = task.key, change
    groups = sorted((g for g in alike.values() if len(g) >= _FEWEST), key=len, reverse=True)
    hidden = {number for group in groups for number in group}
    rest = []
    for task in tasks:
        own = tuple(change for change in task.changes if id(change) not in hidden)
        if len(own) == len(task.changes):
            rest.append(task)
        elif own or remarks(task):
            rest.append(replace(task, changes=own))
    return Folding(tuple(_as_one(list(group.values())) for group in groups), rest)


def _as_one(group: list[tuple[ObjectKey, Change]]) -> SameChange:
    first = group[0][1]
    if any(change.origin != first.origin for _, change in group):
        first = replace(first, origin=None)
    return SameChange(first, tuple(key for key, _ in group))
