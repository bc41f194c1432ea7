"""Shows a generated ConfigMap or Secret whose hash changed as one rename."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Protocol

from core.build.values import Manifest
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CONFIG_MAP, SECRET
from core.model.structs import replace
from core.plan.compare.changes import list_changes
from core.plan.desired.normalise import without_bookkeeping
from core.plan.values import Action, Task

_GENERATED = re.compile(r"(.+)-[245-9bcdfghkmt]{10}")


class Wanted(Protocol):
    @property
    def manifest(self) -> Manifest: ...
    @property
    def body(self) -> Json: ...


def pair_renames(
    tasks: list[Task],
    desired: Mapping[ObjectKey, Wanted],
    live: Callable[[ObjectKey], Json | None],
) -> None:
    """Both tasks stay, since one object is created and another deleted."""
    created: dict[ObjectKey, list[int]] = defaultdict(list)
    leaving: dict[ObjectKey, list[tuple[int, Json]]] = defaultdict(list)
    for index, task in enumerate(tasks):
        if task.action is Action.UNCHANGED or task.key.group_kind not in (CONFIG_MAP, SECRET):
            continue
        if found := _GENERATED.fullmatch(task.key.name):
            stem = task.key._replace(name=found[1])
            if task.action is Action.CREATE:
                created[stem].append(index)
            elif task.action in (Action.PRUNE, Action.KEEP) and (body := live(task.key)):
                leaving[stem].append((index, body))
    for stem, (new_index, *rivals) in created.items():
        if rivals or stem not in leaving:
            continue
        old_index, body = max(
            leaving[stem], key=lambda each: str(dig(each[1], "metadata", "creationTimestamp"))
        )
        old, new = tasks[old_index], tasks[new_index]
        wanted = desired[new.key]
        before = without_bookkeeping(body)
        before["metadata"]["name"] = new.key.name
        if "type" not in wanted.body:
            before.pop("type", None)
        changes = list_changes(before, wanted.body, wanted.manifest.body)
        tasks[new_index] = replace(new, renamed_from=old.key, changes=changes, before=old.before)
        tasks[old_index] = replace(old, renamed_to=new.key)
