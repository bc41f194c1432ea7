"""Field-level differences between two objects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from core.model import fast_json
from core.model.fast_json import canonical
from core.model.keys import FieldPath

_MERGE_KEYS = ("name", "mountPath", "containerPort", "port", "ip", "topologyKey", "type", "key")
_PLAIN_NAME = re.compile(r"[\w-]+")


class Item(NamedTuple):
    """The list item whose `field` has `value`."""

    field: str
    value: str | int


Trail = tuple[str | int | Item, ...]


class Difference(NamedTuple):
    trail: Trail
    before: Any
    after: Any


def same(left: Any, right: Any) -> bool:
    """Equal as JSON: Python alone takes true for 1."""
    return bool(left == right) and canonical(left) == canonical(right)


def differences(before: Any, after: Any, trail: Trail = ()) -> Iterator[Difference]:
    if same(before, after):
        return
    if isinstance(before, dict | None) and isinstance(after, dict | None) and (before or after):
        before, after = before or {}, after or {}
        for name in {**after, **before}:
            if before.get(name) is None and after.get(name) is None:
                if (name in before) != (name in after):
                    shown = ("null" if name in side else None for side in (before, after))
                    yield Difference((*trail, name), *shown)
            else:
                yield from differences(before.get(name), after.get(name), (*trail, name))
    elif isinstance(before, list) and isinstance(after, list):
        yield from _list_differences(before, after, trail)
    elif field := _key_of_only_list(before, after):
        yield from _keyed_differences(before or [], after or [], field, trail)
    else:
        yield Difference(trail, before, after)


def _key_of_only_list(before: Any, after: Any) -> str | None:
    """A list that comes or goes whole is still shown item by item."""
    only = after if before is None else before if after is None else None
    return merge_key(only) if isinstance(only, list) and only else None


def merge_key(*lists: list[Any]) -> str | None:
    """The field that tells the items apart in each of the lists, if there is one."""
    for field in _MERGE_KEYS:
        if all(_identifies(field, items) for items in lists):
            return field
    return None


def _identifies(field: str, items: list[Any]) -> bool:
    values = [item.get(field) if isinstance(item, dict) else None for item in items]
    return all(isinstance(v, str | int) for v in values) and len(set(values)) == len(values)


def _list_differences(before: list[Any], after: list[Any], trail: Trail) -> Iterator[Difference]:
    if field := merge_key(before, after):
        yield from _keyed_differences(before, after, field, trail)
    elif len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from differences(old, new, (*trail, index))
    else:
        yield from _shifted_differences(before, after, trail)


def _keyed_differences(
    before: list[Any], after: list[Any], field: str, trail: Trail
) -> Iterator[Difference]:
    old, new = ({item[field]: item for item in items} for items in (before, after))
    for value in {**new, **old}:
        here = (*trail, Item(field, value))
        if value in old and value in new:
            yield from differences(old[value], new[value], here)
        else:
            yield Difference(here, old.get(value), new.get(value))
    # Order matters, to env and initContainers above all.
    if [value for value in old if value in new] != [value for value in new if value in old]:
        yield Difference(trail, list(old), list(new))


def _shifted_differences(before: list[Any], after: list[Any], trail: Trail) -> Iterator[Difference]:
    """One inserted item is one difference, not one for each item after it."""
    from deepdiff import DeepDiff

    old, new = ([canonical(item).decode() for item in items] for items in (before, after))
    report: Any = DeepDiff(
        old, new, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False
    )
    found = [
        Difference(
            (*trail, level.path(output_format="list")[0]),
            *(
                fast_json.loads(side) if isinstance(side, str) else None
                for side in (level.t1, level.t2)
            ),
        )
        for kind in ("values_changed", "iterable_item_removed", "iterable_item_added")
        for level in report.get(kind, ())
    ]
    yield from sorted(found, key=lambda each: each.trail[-1]) or [Difference(trail, before, after)]


def describe(trail: Trail) -> str:
    text = ""
    for step in trail:
        if isinstance(step, str):
            text += f".{step}" if _PLAIN_NAME.fullmatch(step) else f'["{step}"]'
        else:
            text += f"[{step.value if isinstance(step, Item) else step}]"
    return text.removeprefix(".")


def follow(value: Any, trail: Trail) -> tuple[FieldPath, Any]:
    """As much of the trail as `value` has, as keys and positions, and what is at its end."""
    path: list[str | int] = []
    for step in trail:
        place: str | int | None = None
        if isinstance(step, str):
            place = step if isinstance(value, dict) and step in value else None
        elif isinstance(value, list) and isinstance(step, Item):
            values = [item.get(step.field) if isinstance(item, dict) else None for item in value]
            place = values.index(step.value) if step.value in values else None
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            place = step
        if place is None:
            return tuple(path), None
        path.append(place)
        value = value[place]
    return tuple(path), value
