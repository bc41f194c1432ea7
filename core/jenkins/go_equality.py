"""Compares JSON values as the operator compares the Go structs that they decode to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from core.model.quantity import quantity

_QUANTITY_FIELDS = frozenset({"sizeLimit", "divisor", "storage"})
# Pointers in Go: here false and 0 are not the same as unset.
_POINTERS = frozenset(
    {
        *("optional", "defaultMode", "mode", "terminationGracePeriodSeconds"),
        *("runAsUser", "runAsGroup", "runAsNonRoot", "fsGroup", "privileged"),
        *("allowPrivilegeEscalation", "readOnlyRootFilesystem"),
    }
)


def normalised(value: Any) -> Any:
    """Without the fields that hold their zero value."""
    if isinstance(value, list):
        return [normalised(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: normalised(item) for key, item in value.items() if not _is_zero(key, item)}


def _is_zero(key: str, value: Any) -> bool:
    if key == "divisor":
        return quantity(value) == 0
    return value in (None, "", []) or (value == 0 and key not in _POINTERS)


def unequal_fields(wanted: Any, found: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each place where two normalised values differ, with both sides. None is "unset"."""
    if wanted == found:
        return
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in dict.fromkeys([*wanted, *found]):
            left, right = wanted.get(key), found.get(key)
            amount = quantity(left) if key in _QUANTITY_FIELDS else None
            if amount is None or amount != quantity(right):
                yield from unequal_fields(left, right, f"{path}.{key}" if path else key)
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, pair in enumerate(zip(wanted, found, strict=True)):
            yield from unequal_fields(pair[0], pair[1], f"{path}[{index}]")
    else:
        yield path, wanted, found
