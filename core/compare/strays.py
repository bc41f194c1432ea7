"""Live fields that cannot stand beside what Git now sets, though an apply would leave them.

A Deployment that turns to `Recreate` still has its defaulted `rollingUpdate`; a variable that Git
takes from a Secret may have been given a `value` by hand.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from core.compare.diff import follow
from core.compare.field_sets import item_entry, touches, union
from core.compare.managers import Managers, entries_of
from core.model.keys import FieldPath, Json, dig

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
        for here in _suspects(managers, path_of(cause), cause["message"]):
            if not any(map(managers.is_controller, _holders(managers, here))):
                found.append(field_set_of(managers.live, body, here))
    return union(found)


def _suspects(managers: Managers, path: FieldPath, message: str) -> Iterator[FieldPath]:
    if _EXCLUSIVE.search(message) and isinstance(
        parent := follow(managers.live, path[:-1])[1], dict
    ):
        for name, value in parent.items():
            here = (*path[:-1], name)
            is_other_choice = "more than" in message and isinstance(value, dict)
            if here == path or is_other_choice or _holders(managers, here):
                yield here
    elif len(path) > 2 and isinstance(items := follow(managers.live, path[:-2])[1], list):
        # An edit of an item's key, such as a port's number, makes it a second item.
        for index, item in enumerate(items):
            name = dig(item, "name")
            clash = f'Duplicate value: "{name}"' if name else "Required value"
            if path[-1] == "name" and clash in message:
                yield (*path[:-2], index)


def _holders(managers: Managers, path: FieldPath) -> list[str]:
    others = managers.others()
    return [e["manager"] for e in others if touches(e.get("fieldsV1") or {}, managers.live, path)]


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
