"""One task for each object of two builds."""

from __future__ import annotations

from collections.abc import Mapping

from core.diff.objects import BuiltObject
from core.diff.pairing import translations, with_names_of
from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.model.text import some_of
from core.plan.compare.changes import list_changes
from core.plan.masking import hide_secrets
from core.plan.reasons import Cause
from core.plan.renames import pair_renames
from core.plan.values import Action, Phase, Task
from core.secrets.redactor import Redactor

Objects = Mapping[ObjectKey, BuiltObject]


def compare_objects(
    old: Objects,
    new: Objects,
    pairs: Mapping[ObjectKey, ObjectKey],
    redactor: Redactor,
    *,
    same_unknowns: bool,
) -> tuple[Task, ...]:
    """Masked, and in running order. `pairs` leads from new keys to old ones.

    With `same_unknowns`, what could not be read or decrypted is the same on both sides.
    """
    names, tasks = translations(pairs), []
    for key, after in new.items():
        task = Task(key, Action.CREATE, after.step.phase, after.step.wave, after=after.body)
        task = replace(task, origin=after.manifest.origin)
        if (was := pairs.get(key)) is not None:
            before = with_names_of(after.body, old[was].body, names) if names else old[was].body
            task = _compared(task, before, after)
            if was != key:
                task = replace(task, notes=(Cause.PAIRED.of(was),))
            locked = [old[was].manifest.unreadable, after.manifest.unreadable]
            if any(locked) and not (all(locked) and same_unknowns):
                reason = Cause.UNREADABLE.of(locked[1] or locked[0])
                task = replace(task, action=Action.UNKNOWN, reason=reason)
            if any(locked) and not all(locked):  # one side would show what the other encrypts
                task = replace(task, changes=(), before=None, after=None)
        elif after.manifest.unreadable:
            task = replace(task, reason=Cause.UNREADABLE.of(after.manifest.unreadable))
        tasks.append(_with_generated_note(task, after))
    paired = set(pairs.values())
    tasks += [
        Task(key, Action.PRUNE, Phase.PRUNE, gone.step.wave, before=gone.body)
        for key, gone in old.items()
        if key not in paired
    ]
    pair_renames(tasks, new, lambda key: old[key].body)
    tasks.sort(key=lambda task: task.step.rank)
    return tuple(
        replace(task, after=None)
        if task.action is Action.UNCHANGED
        else hide_secrets(task, redactor)
        for task in tasks
    )


def _compared(task: Task, before: Json, after: BuiltObject) -> Task:
    if changes := list_changes(before, after.body, after.manifest.body):
        return replace(task, action=Action.UPDATE, changes=changes, before=before)
    return replace(task, action=Action.UNCHANGED)


def _with_generated_note(task: Task, built: BuiltObject) -> Task:
    if not (fields := [".".join(map(str, each.path)) for each in built.manifest.generated]):
        return task
    return replace(task, notes=(*task.notes, Cause.GENERATED.of(some_of(fields))))
