"""Empty values that Git sets and an operator drops, as Go's `omitempty` does with each write.

Only what was applied once counts as dropped: to another operator, `false` may differ from absent.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from core.model.keys import Json, ObjectKey
from core.model.kinds import is_custom
from core.plan.compare.diff import Item, Trail, follow, merge_key
from core.plan.compare.managers import Managers, entries_of, our_entry


def empty_fields(body: Json) -> Iterator[tuple[Trail, Any]]:
    """Of a custom resource. An empty map is not among them, since it often means "all"."""
    for name in body.keys() - {"metadata", "status"} if is_custom(ObjectKey.of(body)) else ():
        yield from _empty_below(body[name], (name,))


def without_dropped(
    body: Json, managers: Managers, was_applied: Callable[[Trail, Any], bool]
) -> Json:
    live, ours = managers.live, our_entry(managers.live)
    people = (entry for entry in managers.others() if managers.by_hand(entry["manager"]))
    if ours is None or any(entry.get("time", "") >= ours.get("time", "") for entry in people):
        return body  # a person may have removed it
    has_operator = any(managers.is_controller(each.get("manager", "")) for each in entries_of(live))
    for trail, value in list(empty_fields(body)):
        is_absent = len(follow(live, trail)[0]) < len(trail)
        if is_absent and (has_operator or value == []) and was_applied(trail, value):
            body = _without(body, live, trail)
    return body


def _empty_below(value: Any, trail: Trail) -> Iterator[tuple[Trail, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _empty_below(inner, (*trail, name))
    elif isinstance(value, list) and value:
        field = merge_key(value)
        for index, item in enumerate(value):
            yield from _empty_below(item, (*trail, Item(field, item[field]) if field else index))
    elif value is not None and not value and isinstance(trail[-1], str):
        yield trail, value


def _without(wanted: Any, live: Any, trail: Trail) -> Any:
    """A map that is left empty goes too, if it has gone from the live object."""
    (place,), inner = follow(wanted, trail[:1])
    theirs = follow(live, trail[:1])[1]
    if isinstance(wanted, list):
        if theirs is None:
            return wanted  # the whole item is missing, which is drift
        rest = _without(inner, theirs, trail[1:])
        return [rest if index == place else item for index, item in enumerate(wanted)]
    if trail[1:] and ((rest := _without(inner, theirs, trail[1:])) or theirs is not None):
        return wanted | {place: rest}
    return {name: value for name, value in wanted.items() if name != place}
