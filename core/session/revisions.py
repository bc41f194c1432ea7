"""Two builds of a project compared, as they would stand in its cluster."""

from __future__ import annotations

from collections.abc import Collection

from core.diff.objects import BuiltObject
from core.diff.tasks import compare_objects
from core.model.keys import ObjectKey
from core.plan.desired.objects import Desired
from core.plan.values import Action, Task
from core.secrets.redactor import Redactor


def tasks_between(
    old: Desired | None, new: Desired, only: Collection[ObjectKey] | None = None
) -> tuple[Task, ...]:
    """Each object that differs, masked. `live` in a change is the old build's value."""
    before, after = (
        {
            key: BuiltObject(found.manifest, found.body, found.steps[0])
            for key, found in (side.objects.items() if side else ())
            if only is None or key in only
        }
        for side in (old, new)
    )
    pairs = {key: key for key in after if key in before}
    redactor = Redactor.of(*(side.inputs.build for side in (old, new) if side))
    tasks = compare_objects(before, after, pairs, redactor, same_unknowns=False)
    return tuple(task for task in tasks if task.action is not Action.UNCHANGED)
