"""Values that a chart makes up anew in each render, such as a random password."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct

from core.model.keys import FieldPath
from core.model.structs import Hidden, RedactedRepr

GENERATED = "(generated)"


class Generated(RedactedRepr, Struct, frozen=True):
    path: FieldPath
    value: Hidden[Any]
    shown: Hidden[str]


def shown_as_generated(one: Any, other: Any) -> str:
    """Of a text, the lines that two renders share stay: they may hold a change to review."""
    if not (isinstance(one, str) and isinstance(other, str)):
        return GENERATED
    stable = set(other.split("\n"))
    runs = groupby(one.split("\n"), key=stable.__contains__)
    return "\n".join("\n".join(lines) if stays else GENERATED for stays, lines in runs)


def without_generated(value: Any, generated: Sequence[Generated], path: FieldPath = ()) -> Any:
    """`value`, which lies at `path` of its manifest, as every render gives it."""
    below = [each for each in generated if each.path[: len(path)] == path]
    if not below:
        return value
    if any(each.path == path for each in below):
        return GENERATED
    if isinstance(value, dict):
        return {key: without_generated(item, below, (*path, key)) for key, item in value.items()}
    return [without_generated(item, below, (*path, n)) for n, item in enumerate(value)]
