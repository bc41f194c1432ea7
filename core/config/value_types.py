"""The kinds of value in a config, and the words for one that is wrong.

An empty string means the default, so every pattern and choice lets it pass.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Literal, get_args

from msgspec import Meta
from msgspec.structs import asdict

from core.config.durations import PATTERN, format_duration, parse_duration
from core.config.urls import hide_credentials
from core.model.keys import FieldPath, Json
from core.model.text import did_you_mean, one_line
from core.validation import (
    BadValue,
    Mismatch,
    MissingKey,
    RepeatedKey,
    Rule,
    UnknownKey,
    Validator,
    WrongType,
    annotated,
    fields_of,
    record,
)

Faults = list[tuple[str, FieldPath]]

_NOUNS = {
    "dry_run_strategy": "dry-run strategy",
    "prune_propagation_policy": "prune propagation policy",
    "inventory_policy": "inventory policy",
}
_EXPECTED = {
    bool: "allowed: true, false, without quotes",
    list: 'expected a list, each entry beginning with "- "',
    dict: "expected a map",
    int: "expected a whole number",
    str: "expected a string",
}


def text(pattern: str = "", hint: str = "", check: Callable[[str], object] | None = None) -> Any:
    """One line. `check` raises ValueError."""

    def checked(value: str) -> str:
        if one_line(value, len(value)) != value:
            raise ValueError("it holds a control character")
        if pattern and not value:
            raise ValueError(hint)
        if check:
            check(value)
        return value

    form = Meta(pattern=f"^(?:{pattern})?$" if pattern else None)
    return annotated(str, form, Rule(hint, checked, hide_credentials))


TEXT = text()
COUNT = annotated(int, Meta(ge=1), Rule("expected a whole number, at least 1"))
COUNT_OR_ZERO = annotated(int, Meta(ge=0), Rule("expected a whole number, 0 or more"))
_KEEPS_EMPTY = Rule()
TEXT_OR_EMPTY = annotated(TEXT, _KEEPS_EMPTY)
SCALAR = annotated(  # any single value, kept as its JSON text
    str | float | bool,
    Rule(
        "expected a string, a number, true or false",
        lambda value: value if isinstance(value, str) else str(value).lower(),
    ),
)


def choice(values: tuple[str, ...]) -> Any:
    return Literal[(*values, "")]


def duration(least: float = 0) -> Any:
    def seconds(value: Any) -> float:
        if (found := parse_duration(value if isinstance(value, str) else "")) < least:
            raise ValueError(f"the least is {format_duration(least)}")
        return found

    form = Meta(extra_json_schema={"type": "string", "pattern": f"^(?:{PATTERN})?$"})
    return annotated(Any, form, Rule(read=seconds, write=format_duration))


def key(kind: Any, description: str, *, required: bool = False) -> Any:
    return annotated(kind, Meta(description=description), Rule(required=required))


def section(
    name: str, keys: Json, make: Callable[..., Any], unmake: Callable[[Any], Json] = asdict
) -> Any:
    """A map with known keys. `make` takes those that are set, and may raise ValueError."""
    return annotated(record(name, keys), Rule(read=lambda given: make(**given), write=unmake))


def read(value: Any, kind: Any, path: FieldPath, faults: Faults) -> Any:
    validator = Validator(_snake_case, _means_default)
    result = validator.read(value, kind, path)
    faults += [(_worded(mismatch), mismatch.path) for mismatch in validator.mismatches]
    return result


def _snake_case(name: str) -> str:
    """Protobuf JSON, which the agent reads, takes lowerCamelCase names as well."""
    return re.sub("(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", name)


def _means_default(value: Any, kind: Any) -> bool:
    return value is None or (value == "" and not any(n is _KEEPS_EMPTY for n in get_args(kind)))


def _worded(mismatch: Mismatch) -> str:
    name = _snake_case(next(step for step in reversed(mismatch.path) if isinstance(step, str)))
    noun = _NOUNS.get(name, name)
    match mismatch:
        case UnknownKey(path=path, known=known):
            hint = did_you_mean(name, known) or f"known: {', '.join(known)}"
            return f"unknown key {_shown(path[-1])} ({hint})"
        case RepeatedKey():
            return f"{name} is given twice"
        case MissingKey(name=missing):
            return f"{missing} is required in {noun}"
        case BadValue(value=dict(), reason=reason):
            return f"invalid {noun}: {reason}"
        case BadValue(value=value, reason=reason):
            return f"invalid {noun}: {_shown(value)} ({reason})"
        case WrongType(value=value, wanted=wanted):
            return f"invalid {noun}: {_shown(value)} ({_expected(value, wanted)})"


def _expected(value: Any, wanted: Any) -> str:
    if keys := fields_of(wanted):
        return f"expected a map with the keys {', '.join(keys)}"
    if wanted is str and isinstance(value, int | float):
        return "put it in quotes"
    if choices := [value for value in get_args(wanted) if value]:
        guess = did_you_mean(value, choices) if isinstance(value, str) else ""
        return f"{guess} allowed: {', '.join(choices)}".lstrip()
    return _EXPECTED[wanted]


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f'"{one_line(hide_credentials(value), 200)}"'
    return "null" if value is None else str(value).lower()
