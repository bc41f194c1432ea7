"""What is deleted, by kind. Kinds that can hold data come first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from core.model.keys import ObjectKey, dig
from core.model.kinds import DANGEROUS, STATEFUL_SET
from core.model.text import counted_kind, some_of
from core.plan.values import Action, Highlight, Task, Topic

_VERBS = {Action.PRUNE: "deletes", Action.REPLACE: "deletes and creates again"}


def highlights(tasks: Sequence[Task]) -> Iterator[Highlight]:
    groups: dict[tuple[str, tuple[str, str]], dict[ObjectKey, None]] = {}
    for task in tasks:
        for verb, key in _deleted_by(task):
            groups.setdefault((verb, key.group_kind), {})[key] = None
    for verb, kind in sorted(groups, key=lambda group: group[1] not in DANGEROUS):
        keys = tuple(groups[verb, kind])
        names = some_of([str(key).removeprefix(f"{key.kind} ") for key in keys])
        what = f"{counted_kind(len(keys), kind[1])}: {names}" if keys[1:] else keys[0]
        yield Highlight(Topic.DELETE, f"{verb} {what}", keys)


def _deleted_by(task: Task) -> Iterator[tuple[str, ObjectKey]]:
    # A generated ConfigMap or Secret lives on under its next name.
    if task.action in _VERBS and not task.renamed_to:
        yield _VERBS[task.action], task.key
    yield from (("a delete takes along", each.key) for each in task.takes if not each.derived)
    if task.action is Action.UPDATE and task.key.group_kind == STATEFUL_SET:
        old, new = (dig(side, "spec", "replicas") for side in (task.before, task.after))
        policy = dig(task.after, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
        if policy == "Delete" and isinstance(old, int) and isinstance(new, int) and new < old:
            yield "scaling down deletes claims of", task.key
