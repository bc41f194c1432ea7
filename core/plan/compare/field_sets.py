"""Set operations on the FieldsV1 trees in managedFields.

A node's keys are `f:NAME` for a field, `k:{...}` or `v:VALUE` for a list item, and `.` for the
node itself. An empty node owns the value that it stands for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from core.model import fast_json
from core.model.keys import FieldPath, Json

Choose = Callable[[FieldPath, Any, Any], Any]

ABSENT = object()
_ITSELF: Json = {".": {}}


def union(sets: Iterable[Json]) -> Json:
    merged: Json = {}
    for fields in sets:
        for name, node in fields.items():
            if name in merged and (merged[name] or node):
                merged[name] = union((merged[name] or _ITSELF, node or _ITSELF))
            else:
                merged[name] = node
    return merged


def subtract(fields: Json, others: Json) -> Json:
    rest: Json = {}
    for name, node in fields.items():
        if name not in others:
            rest[name] = node
        elif (node or others[name]) and (
            left := subtract(node or _ITSELF, others[name] or _ITSELF)
        ):
            rest[name] = {} if left == _ITSELF else left
    return rest


def item_entry(fields: Json, item: Any) -> str | None:
    """The name under which a list's node holds this item."""
    for name in fields:
        if name.startswith("v:") and fast_json.loads(name[2:]) == item:
            return name
        if name.startswith("k:") and isinstance(item, dict):
            key = fast_json.loads(name[2:])
            # A manifest may leave out a part of the key that has a default, such as protocol.
            full = {"protocol": "TCP"} | item if key.get("protocol") in ("UDP", "SCTP") else item
            if any(k in item for k in key) and all(full.get(k, v) == v for k, v in key.items()):
                return name
    return None


def touches(fields: Json, value: Any, path: FieldPath) -> bool:
    """Whether the set owns the field at `path` of `value`, or something inside it."""
    for step in path:
        name = f"f:{step}" if isinstance(step, str) else item_entry(fields, value[step])
        if name is None or name not in fields:
            return False
        fields, value = fields[name], value[step]
        if not fields:
            return True
    return True


def without(value: Any, dropped: Json, kept: Json) -> Any:
    """`value` as the server leaves it once nobody owns `dropped`, except what `kept` owns."""
    if isinstance(value, dict):
        rest = dict(value)
        for name, node in dropped.items():
            if not name.startswith("f:") or (field := name[2:]) not in rest:
                continue
            if name in kept or (node and "." not in node):
                rest[field] = without(rest[field], node, kept.get(name, {}))
                if value[field] and not rest[field] and name not in kept:
                    del rest[field]
            else:
                del rest[field]
        return rest
    if isinstance(value, list) and dropped:
        items = []
        for item in value:
            if (entry := item_entry(dropped, item)) is None:
                items.append(item)
            elif "." not in (dropped[entry] or _ITSELF) or (
                entry in kept and "." in (kept[entry] or _ITSELF)
            ):
                items.append(without(item, dropped[entry], kept.get(entry, {})))
        return items
    return value


def spelt_out(fields: Json, value: Any) -> Json:
    """With the keys of each map that is owned whole: another API version may own them singly."""
    if not isinstance(value, dict):
        return fields
    named = fields or {f"f:{name}": {} for name in value}
    return {name: spelt_out(node, value.get(name[2:])) for name, node in named.items()}


def project(value: Any, fields: Json) -> Any:
    """The part of `value` that the set covers. A list is taken whole, order included."""
    if not isinstance(value, dict) or not fields:
        return value
    part = {}
    for name, node in fields.items():
        if name != ".":
            part[name] = project(value.get(name[2:]), node) if node else value.get(name[2:])
    return part


def map_owned(wanted: Any, live: Any, fields: Json, choose: Choose, path: FieldPath = ()) -> Any:
    """`wanted`, with `choose(live path, wanted, live)` for each value that the set owns whole."""
    if not fields:
        return choose(path, wanted, live)
    if isinstance(wanted, dict) and isinstance(live, dict):
        chosen = {
            name: map_owned(value, live[name], fields[f"f:{name}"], choose, (*path, name))
            if f"f:{name}" in fields and name in live
            else value
            for name, value in wanted.items()
        }
        rest = {name: value for name, value in chosen.items() if value is not ABSENT}
        # To send the emptied map would be to own it.
        return rest if rest or not wanted else ABSENT
    if isinstance(wanted, list) and isinstance(live, list):
        places = {item_entry(fields, item): index for index, item in enumerate(live)}
        return [
            map_owned(item, live[places[entry]], fields[entry], choose, (*path, places[entry]))
            if (entry := item_entry(fields, item)) and entry in places and fields[entry]
            else item
            for item in wanted
        ]
    return wanted
