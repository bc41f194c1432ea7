"""The one exit for text from outside: the API server, pods, events and Jenkins.

Code parses and decides on the real text, and hands its result to `shown`. Clip only after that,
since a part of a secret value is not recognised.
"""

from __future__ import annotations

from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from core.model.keys import Json, ObjectKey
from core.secrets.redactor import Redactor

Value = TypeVar("Value")

# These fields say what something is, and later requests are made with them.
_IDENTITY = frozenset({"id", "name", "namespace", "uid"})


def shown(value: Value, redactor: Redactor, about: Json | None = None) -> Value:
    """A text, or a value with texts at any depth, with secret values masked in each.

    `about` is the object that the server is answering about.
    """
    known = {"": ""}

    def visit(item: Any) -> Any:
        if type(item) is str:
            if item not in known:
                known[item] = redactor.outside_text(item, about)
            return known[item]
        if isinstance(item, Struct):
            names = (name for name in item.__struct_fields__ if name not in _IDENTITY)
            return replace(item, **{name: visit(getattr(item, name)) for name in names})
        if isinstance(item, dict):
            return {key: visit(inner) for key, inner in item.items()}
        if isinstance(item, tuple | list) and not isinstance(item, ObjectKey):
            return getattr(item, "_make", type(item))(map(visit, item))
        return item

    return cast(Value, visit(value))
