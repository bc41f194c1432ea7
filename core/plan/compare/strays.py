"""Live fields that cannot stand beside what Git now sets, though an apply would leave them.

A Deployment that turns to `Recreate` still has its defaulted `rollingUpdate`; a variable that Git
takes from a Secret may have been given a `value` by hand.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from core.model.keys import FieldPath, Json, dig
from core.plan.compare.diff import describe, follow
from core.plan.compare.field_sets import item_entry, touches, union
from core.plan.compare.managers import Managers, entries_of, our_fields

_EXCLUSIVE = re.compile(r"may not be specified when|may not specify more than|only allowed for")
_CLASH = re.compile(r"Duplicate value|must be unique|^Required value$")
_STEP = re.compile(r"\[(\d+)\]|\[([^\]]+)\]|([^.\[\]]+)")


def path_of(cause: Json) -> FieldPath:
    steps = _STEP.findall(str(cause.get("field", "")))
    return tuple(int(index) if index else key or name for index, key, name in steps)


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


def find_strays(managers: Managers, body: Json, causes: Iterable[Json]) -> tuple[Json, list[str]]:
    """The set of fields whose removal could answer the server's complaints, and the conflicts.

    What a controller holds is among them only if nothing else is in the way.
    """
    free, held, conflicts = [], [], []
    for cause in causes:
        for here in _suspects(managers, body, path_of(cause), cause["message"]):
            if not (fields := field_set_of(managers.live, body, here)):
                continue
            if controller := next(filter(managers.is_controller, _holders(managers, here)), None):
                held.append(fields)
                conflicts.append(f"{describe(here)} is held by {controller}")
            else:
                free.append(fields)
    return (union(free), []) if free else (union(held), conflicts)


def _suspects(managers: Managers, body: Json, path: FieldPath, message: str) -> Iterator[FieldPath]:
    if not path:
        return
    yield from _remains(managers, body, path)
    parent = follow(managers.live, path[:-1])[1]
    items = follow(managers.live, path[:-2])[1] if len(path) > 2 else None
    if _EXCLUSIVE.search(message) and isinstance(parent, dict):
        for name, value in parent.items():
            here = (*path[:-1], name)
            is_other_choice = "more than" in message and isinstance(value, dict)
            if here == path or is_other_choice or _holders(managers, here):
                yield here
    elif isinstance(items, list) and _CLASH.search(message):
        # An edit of an item's key, such as a port's number, makes it a second item.
        field, wanted = str(path[-1]), follow(body, path[:-2])[1]
        taken = [dig(item, field) for item in wanted] if isinstance(wanted, list) else []
        for index, item in enumerate(items):
            value = dig(item, field)
            lacking = message == "Required value" and (value is None or None in taken)
            if lacking or (value is not None and value in taken):
                yield (*path[:-2], index)
    else:
        yield from (
            here for here in _named(managers.live, path, message) if _holders(managers, here)
        )


def _remains(managers: Managers, body: Json, path: FieldPath) -> Iterator[FieldPath]:
    """What left Git on the way to the fault, and is kept half alive by another's share in it."""
    live = managers.live
    reached = follow(live, path)[0]
    for here in (reached[:length] for length in range(1, len(reached) + 1)):
        if field_set_of(live, body, here):
            if touches(our_fields(live), live, here) and _holders(managers, here):
                yield here
            return


def _named(live: Json, path: FieldPath, message: str) -> Iterator[FieldPath]:
    """The field complained of, and those beside it or in it that the complaint names."""
    words = set(re.findall(r"\w+", re.sub(r"\{.*\}", "", message)))
    if path[:-1] == ("data",) and dig(live, "binaryData", str(path[-1])) is not None:
        yield ("binaryData", path[-1])
    last = str(path[-1])
    words.add(last[:1].lower() + last[1:])  # some complaints use the field's name in Go
    for place in (path, path[:-1]):
        if isinstance(holder := follow(live, place)[1], dict):
            yield from ((*place, name) for name in holder if name in words)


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
