"""Live fields that cannot stand beside what Git now sets, though an apply would leave them.

A Deployment that turns to `Recreate` still has its defaulted `rollingUpdate`; a variable that Git
takes from a Secret may have been given a `value` by hand.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from core.compare.diff import follow
from core.compare.field_sets import item_entry, touches, union
from core.compare.managers import Managers, entries_of
from core.model.keys import FieldPath, Json

_EXCLUSIVE = re.compile(r"may not be specified when|may not specify more than|only allowed for")
_STEP = re.compile(r"\[(\d+)\]|([^.\[\]]+)")


def path_of(cause: Json) -> FieldPath:
    steps = _STEP.findall(str(cause.get("field", "")))
    return tuple(int(index) if index else name for index, name in steps)


def find_emptied(live: Json, body: Json, causes: Iterable[Json]) -> tuple[FieldPath, ...]:
    """The maps that lose their last key, which an apply would leave as null."""
    paths = (path_of(cause) for cause in causes if 'Invalid value: "null"' in cause["message"])
    return tuple(path for path in paths if follow(live, path)[1] and not follow(body, path)[1])


def emptying_patch(live: Json, body: Json, emptied: Iterable[FieldPath]) -> list[Json]:
    patch = []
    for path in (path for path in emptied if follow(live, path)[1]):
        pointer = "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in path)
        wanted = follow(body, path)[1]
        change = {"op": "remove"} if wanted is None else {"op": "replace", "value": wanted}
        patch.append(change | {"path": pointer})
    return patch


def find_strays(managers: Managers, body: Json, causes: Iterable[Json]) -> Json:
    """The set of fields whose removal could answer the server's complaints."""
    found = []
    for cause in causes:
        path = path_of(cause)
        parent = follow(managers.live, path[:-1])[1] if path else None
        if not _EXCLUSIVE.search(cause["message"]) or not isinstance(parent, dict):
            continue
        for name in parent:
            here = (*path[:-1], name)
            owners = [
                entry["manager"]
                for entry in managers.others()
                if touches(entry.get("fieldsV1") or {}, managers.live, here)
            ]
            if (owners or here == path) and not any(map(managers.is_controller, owners)):
                found.append(field_set_of(managers.live, body, here))
    return union(found)


def field_set_of(live: Json, body: Json, path: FieldPath) -> Json:
    """Empty if Git sets the field, or if a list on the way to it has no keys."""
    known = union(entry.get("fieldsV1") or {} for entry in entries_of(live))
    names: list[str] = []
    value: Any = live
    wanted: Any = body
    for step in path:
        value = value[step]
        if isinstance(step, str):
            name, wanted = f"f:{step}", follow(wanted, (step,))[1]
        elif entry := item_entry(known, value):
            name = entry
            wanted = next((each for each in wanted or () if item_entry(known, each) == name), None)
        else:
            return {}
        names.append(name)
        known = known.get(name, {})
    fields = _all_of(value)
    for name in reversed(names):
        fields = {name: fields}
    return fields if wanted is None else {}


def _all_of(value: Any) -> Json:
    if not isinstance(value, dict) or not value:
        return {}
    return {".": {}, **{f"f:{name}": _all_of(inner) for name, inner in value.items()}}
