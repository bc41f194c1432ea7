"""The fields that a build put secret values in. The inventory remembers them, so that the live
value is still hidden once Git no longer says where it came from."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from core.model.keys import Json
from core.secrets.redactor import Redactor

# Map keys, and the names of list items. Items without a name are all one field, since they shift.
Field = tuple[str, ...]

_MARK = "secret:"


def fields_of(value: Any, field: Field = ()) -> Iterator[tuple[Field, Any]]:
    """Each scalar, with its field."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields_of(item, (*field, name))
    elif isinstance(value, list):
        for item in value:
            name = item.get("name", "") if isinstance(item, dict) else ""
            yield from fields_of(item, (*field, str(name)))
    elif value is not None:
        yield field, value


def tag(field: Field) -> str:
    return hashlib.sha256(repr(field).encode()).hexdigest()[:6]


def secret_fields(body: Json, redactor: Redactor) -> frozenset[str]:
    """Their tags. A Secret's own data is not among them."""
    if not redactor.holds(body):
        return frozenset()
    copies = redactor.copies_in(body)
    return frozenset(tag(at) for at, v in fields_of(body) if redactor.value(v, copies) != v)


def mark_for(tags: Iterable[str]) -> str:
    """It takes the place of a fingerprint, which would be a fast hash of the secret values."""
    listed = ",".join(sorted(tags))
    return listed and _MARK + listed


def tags_in(entry: str) -> frozenset[str]:
    return frozenset(entry.removeprefix(_MARK).split(",") if entry.startswith(_MARK) else ())
