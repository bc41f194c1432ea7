"""Two builds of a project compared, with no cluster."""

from __future__ import annotations

from collections.abc import Collection

from core.compare.changes import list_changes
from core.desired.objects import Desired
from core.model.keys import ObjectKey
from core.model.plan import Action, Task
from core.model.redactor import Redactor
from core.plan.masking import hide_secrets
from core.plan.renames import pair_renames


def tasks_between(
    old: Desired | None, new: Desired, only: Collection[ObjectKey] | None = None
) -> tuple[Task, ...]:
    """Each object that differs, masked. `live` in a change is the old build's value."""
    was = old.bodies if old else {}
    tasks = []
    for key in only or dict.fromkeys((*new.objects, *was)):
        before, wanted = was.get(key), new.objects.get(key)
        if wanted is None:
            tasks.append(Task(key, Action.PRUNE, before=before))
        elif before is None:
            tasks.append(Task(key, Action.CREATE, after=wanted.body))
        elif before != wanted.body:
            changes = list_changes(before, wanted.body, wanted.manifest.body)
            tasks.append(
                Task(key, Action.UPDATE, changes=changes, before=before, after=wanted.body)
            )
    pair_renames(tasks, new.objects, was.get)
    redactor = Redactor.of(*(each.inputs.build for each in (old, new) if each))
    return tuple(hide_secrets(task, redactor) for task in tasks)
