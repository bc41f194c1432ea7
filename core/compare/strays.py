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


def find_strays(managers: Managers, body: Json, causes: Iterable[Json]) -> Json:
    """The set of fields whose removal could answer the server's complaints."""
    found = []
    for cause in causes:
        steps = _STEP.findall(str(cause.get("field", "")))
        path: FieldPath = tuple(int(index) if index else name for index, name in steps)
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
                found.append(_set_of(managers.live, body, here))
    return union(found)


def _set_of(live: Json, body: Json, path: FieldPath) -> Json:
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
