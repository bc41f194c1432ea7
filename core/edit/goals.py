"""A goal: one field of one built object, and the value that it is to have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from core.model.keys import ObjectKey
from core.model.structs import Hidden, RedactedRepr, replace
from core.plan.compare.diff import Item, Trail, describe, follow, merge_key, same

ABSENT: Any = object()


class Goal(RedactedRepr, Struct, frozen=True, eq=False):
    key: ObjectKey
    trail: Trail
    old: Hidden[Any]  # either may be ABSENT
    new: Hidden[Any]
    follows: tuple[str | int, ...] = ()  # for a new list item: the names of those before it

    @property
    def path(self) -> str:
        return describe(self.trail)

    @property
    def replaces_scalar(self) -> bool:
        return is_scalar(self.old) and is_scalar(self.new)

    @property
    def is_image(self) -> bool:
        return self.trail[-1] == "image" and isinstance(self.old, str) and isinstance(self.new, str)

    def is_met_in(self, body: Any) -> bool:
        found = value_at(body, self.trail)
        return found is self.new if ABSENT in (found, self.new) else same(found, self.new)

    def below(self, depth: int) -> Goal:
        return replace(self, trail=self.trail[depth:])


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def value_at(value: Any, trail: Trail) -> Any:
    path, found = follow(value, trail)
    return found if len(path) == len(trail) else ABSENT


def with_value(value: Any, trail: Trail, new: Any, follows: tuple[str | int, ...] = ()) -> Any:
    """A copy. Parents that are missing are made. Raises LookupError for a position that is."""
    if not trail:
        return new
    step, path = trail[0], follow(value, trail[:1])[0]
    if path:
        copy = value.copy()
        copy[path[0]] = with_value(value[path[0]], trail[1:], new, follows)
        if copy[path[0]] is ABSENT:
            del copy[path[0]]
        return copy
    if new is ABSENT:
        return value
    if isinstance(step, int):
        raise LookupError(step)
    if isinstance(step, str):
        fields = value if isinstance(value, dict) else {}
        return fields | {step: with_value(None, trail[1:], new, follows)}
    items = value if isinstance(value, list) else []
    item = with_value({step.field: step.value}, trail[1:], new, follows)
    place = len(items) if trail[1:] else place_after(items, step.field, follows)
    return [*items[:place], item, *items[place:]]


def place_after(items: list[Any], field: str, names: tuple[str | int, ...]) -> int:
    before = (
        n for n, item in enumerate(items, 1) if isinstance(item, dict) and item.get(field) in names
    )
    return max(before, default=0)


def applied(value: Any, goals: Iterable[Goal]) -> Any:
    for goal in goals:
        value = with_value(value, goal.trail, goal.new, goal.follows)
    return value


def goals_between(key: ObjectKey, old: Any, new: Any, trail: Trail = ()) -> Iterator[Goal]:
    """What is added or removed is one goal, however many fields it has."""
    if ABSENT in (old, new):
        if old is not new:
            yield Goal(key, trail, old, new)
    elif same(old, new):
        return
    elif isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from goals_between(
                key, old.get(name, ABSENT), new.get(name, ABSENT), (*trail, name)
            )
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_goals(key, old, new, trail)
    else:
        yield Goal(key, trail, old, new)


def _list_goals(key: ObjectKey, old: list[Any], new: list[Any], trail: Trail) -> Iterator[Goal]:
    if field := merge_key(old, new):
        was, now = ({item[field]: item for item in items} for items in (old, new))
        if [name for name in was if name in now] == [name for name in now if name in was]:
            for place, name in enumerate(now | was):
                here = (*trail, Item(field, name))
                if name in was:
                    yield from goals_between(key, was[name], now.get(name, ABSENT), here)
                else:
                    yield Goal(key, here, ABSENT, now[name], tuple(now)[:place])
            return
    elif len(old) == len(new) and _differ_singly(old, new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from goals_between(key, *pair, (*trail, index))
        return
    yield Goal(key, trail, old, new)


def _differ_singly(old: list[Any], new: list[Any]) -> bool:
    """Arguments belong together, as a flag and its value do."""
    return sum(is_scalar(was) and not same(was, now) for was, now in zip(old, new, strict=True)) < 2


def fields_in(value: Any, trail: Trail = (), *, named: bool = False) -> Iterator[tuple[Trail, Any]]:
    """Every field at any depth, parents first. With `named`, list items go by their names."""
    steps: Iterable[tuple[str | int | Item, Any]] = ()
    if isinstance(value, dict):
        steps = value.items()
    elif isinstance(value, list):
        field = merge_key(value) if named else None
        steps = [(Item(field, each[field]) if field else n, each) for n, each in enumerate(value)]
    for step, item in steps:
        yield (*trail, step), item
        yield from fields_in(item, (*trail, step), named=named)


def substituted(written: Any, old: Any, new: Any) -> Any:
    """What a scalar must become, if it is how `old` came about. ABSENT if it cannot be.

    It may be all of `old`, a part such as an image's tag, or more, as in `KEY=old`.
    """
    if not is_scalar(written):
        return ABSENT
    if same(written, old):
        return new
    text, was, now = map(_text, (written, old, new))
    if text.endswith(f"={was}"):
        return text.removesuffix(was) + now
    start = was.find(text) if text else -1
    while start >= 0:
        head, tail = was[:start], was[start + len(text) :]
        if now.startswith(head) and now[len(head) :].endswith(tail):
            return _typed_like(written, now[len(head) : len(now) - len(tail)])
        start = was.find(text, start + 1)
    return ABSENT


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _typed_like(written: Any, text: str) -> Any:
    if isinstance(written, bool):
        return {"true": True, "false": False}.get(text, text)
    is_number = isinstance(written, int) and text.isdecimal() and len(text) < 7
    return int(text) if is_number and str(int(text)) == text else text
