"""Predicts an apply without the server, for when a dry-run is forbidden or cannot work yet."""

from __future__ import annotations

from typing import Any

from core.model.keys import Json
from core.model.quantity import quantity
from core.plan.compare.diff import merge_key
from core.plan.compare.field_sets import item_entry, without

_QUANTITY_MAPS = frozenset(
    {
        "limits",
        "requests",
        "hard",
        "capacity",
        "default",
        "defaultRequest",
        "max",
        "min",
        "overhead",
    }
)
_QUANTITY_FIELDS = frozenset({"sizeLimit", "averageValue", "divisor"})
_INSIDE_WHOLE: Json = {}
# What the server adds inside values that are owned whole, where ownership cannot tell.
_DEFAULTS = (
    ("apiVersion", "v1"),
    ("kind", "PersistentVolumeClaim"),
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("protocol", "TCP"),
    ("volumeMode", "Filesystem"),
    ("status", {"phase": "Pending"}),
    ("divisor", "0"),
    ("scope", "*"),
    ("creationTimestamp", None),
    ("expirationSeconds", 3600),
)


def local_merge(live: Json, body: Json, owned: Json) -> Json:
    merged: Json = _merge(live, body, owned or None, "", "")
    return merged


def _merge(live: Any, wanted: Any, owned: Json | None, field: str, parent: str) -> Any:
    """`owned` is None for what we do not own, and empty for what we own whole."""
    if isinstance(live, dict) and isinstance(wanted, dict):
        return _merge_map(live, wanted, owned, field)
    if isinstance(live, list) and isinstance(wanted, list):
        return _merge_list(live, wanted, owned, field)
    if parent in _QUANTITY_MAPS or field in _QUANTITY_FIELDS:
        amount = quantity(wanted)
        if amount is not None and amount == quantity(live):
            return live
    return wanted


def _merge_map(live: Json, wanted: Json, owned: Json | None, field: str) -> Json:
    # Owning an empty map, such as `strategy: {}`, is not owning what the server puts in it.
    whole = owned is _INSIDE_WHOLE or (owned == {} and (bool(wanted) or field.endswith("elector")))
    if whole:
        merged = {k: v for k, v in live.items() if k in wanted or (k, v) in _DEFAULTS}
    else:
        dropped = {k: node for k, node in (owned or {}).items() if k[2:] not in wanted}
        merged = without(live, dropped, {})
    for name, value in wanted.items():
        if name in live:
            inner = _INSIDE_WHOLE if whole else (owned or {}).get(f"f:{name}")
            if value is not None:
                merged[name] = _merge(live[name], value, inner, name, field)
        # An empty value that we applied before, and that is absent, is one the server drops.
        elif value or (value is not None and f"f:{name}" not in (owned or ())):
            merged[name] = value
    return merged


def _owned_of_item(owned: Json | None, item: Any) -> Json | None:
    if owned is None:
        return None
    return owned.get(item_entry(owned, item) or "") if owned else _INSIDE_WHOLE


def _merge_list(live: list[Any], wanted: list[Any], owned: Json | None, field: str) -> list[Any]:
    key = merge_key(live, wanted)
    if key is None or owned == {}:
        if owned and any(name.startswith("v:") for name in owned):
            rest = [item for item in live if item in wanted or not item_entry(owned, item)]
            return rest + [item for item in wanted if item not in rest]
        paired = zip([*live, *[None] * len(wanted)], wanted, strict=False)
        return [_merge(old, new, _owned_of_item(owned, old), field, "") for old, new in paired]
    old = {item[key]: item for item in live}
    entries = {value: item_entry(owned or {}, item) for value, item in old.items()}
    merged = {
        new[key]: _merge(
            old.get(new[key]), new, (owned or {}).get(entries.get(new[key]) or ""), field, ""
        )
        for new in wanted
    }
    result = list(merged.values())
    for index, (value, item) in enumerate(old.items()):
        if value not in merged and not entries[value]:
            result.insert(index, item)
    return result
