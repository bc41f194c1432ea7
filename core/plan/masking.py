"""The last step of planning: hides secret values in a task, on both sides of each change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from core.model.keys import Json
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL, RUN_ANNOTATION, SECRET
from core.model.structs import replace
from core.observe.values import Observed
from core.plan.desired.objects import Desired
from core.plan.reasons import Reason
from core.plan.run_mark import marked_secret
from core.plan.values import Action, Task
from core.secrets.fields import MASK, is_secret, masked, secret_values
from core.secrets.redactor import Redactor
from core.secrets.spellings import is_code, is_ordinary, value_in_line
from core.secrets.tagged_fields import Field, fields_of, tag, tags_in

_OUR_MARKS = (OWNER_ANNOTATION, PROJECT_LABEL, RUN_ANNOTATION)


def hide_secrets_in_plan(tasks: Iterable[Task], desired: Desired, observed: Observed) -> list[Task]:
    """Unchanged objects are many, so theirs are hidden once, by `shown_unchanged`."""
    keys = [key for key in observed.live.objects if key.kind == "Secret" and not key.group]
    secrets = map(observed.live.found, keys)
    redactor = desired.redactor.extended(v for live in secrets if live for v in secret_values(live))
    entries, others = observed.inventory.entries, observed.ownership

    def once_secret(task: Task) -> frozenset[str]:
        key = task.renamed_from or task.key
        marked = marked_secret(observed.live.found(key))
        is_unlisted = key not in others.entries and (key in others.owners or key in others.unseen)
        if marked is not None and not is_unlisted:
            return marked | tags_in(entries.get(key, "")) | tags_in(others.entries.get(key, ""))
        # No record that we can read says which of its fields are secret.
        fields = (field for field, _ in fields_of(task.before))
        return frozenset(tag(each) for each in fields if each[-1] not in _OUR_MARKS)

    return [
        task if task.action is Action.UNCHANGED else hide_secrets(task, redactor, once_secret(task))
        for task in tasks
    ]


def shown_unchanged(task: Task, desired: Desired) -> Task:
    """Searching an object for secret values is slow, so one with nothing to tell is left out."""
    remarks = task.changes or task.surplus or task.warnings or task.notes
    if task.before is task.after and not remarks:
        return replace(task, before=None, after=None)
    return hide_secrets(task, desired.redactor)


def with_object(task: Task, desired: Desired, observed: Observed) -> Task:
    """Puts back, masked, the object that `shown_unchanged` left out."""
    comparison = observed.comparisons.get(task.key)
    left_out = task.action is Action.UNCHANGED and task.after is None
    if not (left_out and comparison and comparison.fingerprint):
        return task
    body = desired.redactor.object(masked(comparison.after))
    return replace(task, before=body, after=body)


def hide_secrets(task: Task, redactor: Redactor, once_secret: Collection[str] = ()) -> Task:
    """`once_secret` are the tags of the fields that earlier syncs put secret values in."""
    after = task.after and redactor.object(task.after)
    if task.before is task.after and not (task.changes or task.surplus or task.warnings):
        return task if after is task.after else replace(task, before=after, after=after)
    copies = {
        copy for side in (task.before, task.after) if side for copy in redactor.copies_in(side)
    }
    if task.before and not is_secret(task.before) and task.action is not Action.UNCHANGED:
        former = set(_former_secrets(task.before, task.after or {}, redactor, once_secret))
        redactor, copies = redactor.extended(former), copies | former

    def reworded(reason: Reason) -> Reason:
        return replace(reason, details=tuple(map(redactor.text, reason.details)))

    changes = tuple(
        replace(
            change,
            path=redactor.text(change.path),
            live=redactor.value(change.live, copies),
            desired=redactor.value(change.desired, copies),
        )
        for change in task.changes
    )
    return replace(
        task,
        reason=task.reason and reworded(task.reason),
        notes=tuple(map(reworded, task.notes)),
        impact=tuple(map(redactor.text, task.impact)),
        warnings=tuple(map(redactor.text, task.warnings)),
        surplus=tuple(replace(each, path=redactor.text(each.path)) for each in task.surplus),
        changes=changes,
        before=task.before and redactor.object(task.before, copies),
        after=task.after and redactor.object(task.after, copies),
    )


def hides_a_change(task: Task) -> bool:
    if task.key.group_kind == SECRET:
        return bool(task.changes)
    return any(MASK in str(change.live) for change in task.changes)


def _former_secrets(
    before: Json, after: Json, redactor: Redactor, once_secret: Collection[str]
) -> Iterator[str]:
    """Live values that no Secret may hold any more, but that are secret by where they stand."""
    new: dict[Field, list[Any]] = defaultdict(list)
    for field, value in fields_of(after):
        new[field].append(value)
    old, copies = list(fields_of(before)), redactor.copies_in(after)
    moved = _moved_to_a_secret({field for field, _ in old}, new.keys())
    for field, value in old:
        successors = new.get(field, [])
        if value in successors:
            continue
        shown = [str(redactor.value(each, copies)) for each in successors]
        if field in moved or (not successors and redactor.is_exactly(str(value))):
            yield str(value)
        elif tag(field) in once_secret or any(MASK in each for each in shown):
            yield from _unknown_parts(
                str(value), successors, shown, redactor, whole=field[-1] != ""
            )


def _moved_to_a_secret(old: Collection[Field], new: Collection[Field]) -> set[Field]:
    """Literal `env` values whose container now takes the variable from a Secret."""
    importing = {f[:-4] for f in new if f[-4::2] == ("envFrom", "secretRef") and f not in old}
    return {
        field
        for field in old
        if field[-3::2] == ("env", "value") and field not in new
        if field[:-3] in importing or (*field[:-1], "valueFrom", "secretKeyRef", "key") in new
    }


def _unknown_parts(
    old: str, successors: list[Any], shown: list[str], redactor: Redactor, *, whole: bool
) -> Iterator[str]:
    """Of a file or a list of arguments, the lines that stay and the ordinary ones can be shown."""
    kept = {line for each in successors for line in str(each).splitlines()}
    secret_lines = [line for each in shown for line in each.splitlines() if MASK in line]
    expected = max((line.count(MASK) for line in secret_lines), default=1)
    for line in old.splitlines():
        if line in kept or redactor.text(line).count(MASK) >= expected:
            continue
        value = value_in_line(line)
        if whole and "\n" not in old:
            yield line
        elif (
            not is_ordinary(value)
            or is_code(value)
            or redactor.is_exactly(value)
            or line.replace(value, MASK) in secret_lines
        ):
            yield value
