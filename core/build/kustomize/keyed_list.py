"""Merges two lists whose items are told apart by keys, such as containers by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from core.build.kustomize.go_scalars import text_of
from core.build.kustomize.place import Fault

DIRECTIVE = "$patch"


class Item(NamedTuple):
    value: Any
    old: int | None  # its position in the object
    new: int | None  # and in the patch


_Values = tuple[str, ...]
# Gives None for an item that is to go. An item that is paired with itself has nothing under it.
MergePair = Callable[[Item | None, Item | None], Item | None]


def merge_items(
    olds: list[Item], news: list[Item], keys: list[str], merge: MergePair
) -> list[Item]:
    """`olds` is `news` itself when the patch replaces the list."""
    if not keys:
        return _merge_scalars(olds, news)
    if any(not isinstance(item.value, dict | None) for item in (*olds, *news)):
        raise Fault(f"its items must be maps with a {keys[0]}")
    if len(keys) == 1:
        old_by_key = {_values(item, keys): item for item in olds}
        new_by_key = {_values(item, keys): item for item in news}
        distinct = len(old_by_key) == len(olds) and len(new_by_key) == len(news)
        if distinct and ("",) not in old_by_key and ("",) not in new_by_key:
            return _merge_regular(old_by_key, new_by_key, merge)
    return _merge_irregular(olds, news, keys, merge)


def _values(item: Item, keys: list[str]) -> _Values:
    return tuple(text_of((item.value or {}).get(key)) for key in keys)


def _merge_scalars(olds: list[Item], news: list[Item]) -> list[Item]:
    found: dict[str, Item] = {}
    for item in (*news, *olds):
        if isinstance(item.value, dict | list):
            raise Fault("its items must be single values")
        if item.value is not None:
            found.setdefault(text_of(item.value), item)
    return list(found.values())


def _merge_regular(
    olds: dict[_Values, Item], news: dict[_Values, Item], merge: MergePair
) -> list[Item]:
    """The patch's items come first, in its order."""
    merged = ((olds.get(key), merge(olds.get(key), news.get(key)), key) for key in news | olds)
    return [
        old if old and old.new is None and _replaces(news.get(key)) else item
        for old, item, key in merged
        if item is not None
    ]


def _replaces(item: Item | None) -> bool:
    """kustomize accepts `$patch: replace` on an item, and then keeps the old item."""
    return item is not None and item.value.get(DIRECTIVE) == "replace"


def _merge_irregular(
    olds: list[Item], news: list[Item], keys: list[str], merge: MergePair
) -> list[Item]:
    """Several keys, repeated keys or missing keys. The outcomes are odd, and are kustomize's."""
    whole = olds is news
    wanted = list(dict.fromkeys(_values(item, keys) for item in (*news, *olds)))
    if len(keys) > 1:
        _complete(wanted)
    used = [n for n in range(len(keys)) if any(values[n] for values in wanted)]
    used = used or list(range(len(keys)))
    keys = [keys[n] for n in used]
    remaining, result = list(olds), list[Item]()
    for values in (tuple(values[n] for n in used) for values in wanted):
        old = _first(remaining, keys, values)
        new = old if whole else _first(news, keys, values)
        item = merge(old, new) if old or new else None
        if item is None:
            remaining = _put(remaining, keys, values, None)
            continue
        if old is not None and (whole or not _replaces(new)):
            remaining = [item if other is old else other for other in remaining]
        result = _put(result, keys, values, item)
    for item in remaining:
        present = tuple(text_of(item.value[key]) for key in keys if key in (item.value or {}))
        result += [item] * (len(keys) - len(present))
        if len(keys) > 1:
            result = _put(result, keys, present, None)
        result = _put(result, keys, present, item)
    return result


def _complete(wanted: list[_Values]) -> None:
    """A port without a protocol is taken for the same port with one."""
    for first in range(len(wanted)):
        mine = wanted[first]
        for second, theirs in enumerate(wanted):
            pairs = list(zip(mine, theirs, strict=True))
            if any(a == b for a, b in pairs) and all(a == b or not (a and b) for a, b in pairs):
                wanted[first] = wanted[second] = tuple(a or b for a, b in pairs)


def _first(items: list[Item], keys: list[str], values: _Values) -> Item | None:
    pairs = list(zip(keys, values, strict=True))
    pairs = [pair for pair in pairs if pair[1]] or pairs
    for item in items:
        if item.value and all(k in item.value and text_of(item.value[k]) == v for k, v in pairs):
            return item
    return None


def _put(items: list[Item], keys: list[str], values: _Values, new: Item | None) -> list[Item]:
    """Replaces every match, or else appends; None deletes. An empty value matches any."""
    pairs = list(zip(keys, values, strict=False))
    result, matched = [], False
    for item in items:
        if not item.value or not pairs:
            continue
        if all(k in item.value and v in ("", text_of(item.value[k])) for k, v in pairs):
            matched = True
            result += [new] if new else []
        else:
            result.append(item)
    return result if matched or new is None or new.value is None else [*result, new]
