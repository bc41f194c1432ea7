"""What the values that the steps hand on are made of.

They are msgspec's structs. A dataclass takes a millisecond to define, which two hundred of them add
to every start, and several times as long to make.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

if TYPE_CHECKING:
    from dataclasses import replace  # for this one, mypy checks the fields' names and types
else:
    from msgspec.structs import replace

__all__ = ["Hidden", "RedactedRepr", "hash_without_maps", "replace"]

_Content = TypeVar("_Content")
# A field of a RedactedRepr value that may hold a secret, or a whole file.
Hidden = Annotated[_Content, "Hidden"]


class RedactedRepr:
    """Keeps its Hidden fields out of logs and tracebacks."""

    __slots__ = ()

    def __rich_repr__(self) -> list[tuple[str, Any]]:
        kinds = (getattr(kind, "__annotations__", {}) for kind in reversed(type(self).__mro__))
        return [
            (name, getattr(self, name))
            for fields in kinds
            for name, written in fields.items()
            if "Hidden" not in str(written)
        ]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.__rich_repr__())
        return f"{type(self).__name__}({fields})"


def hash_without_maps(value: Struct) -> int:
    """A `__hash__` for a frozen value that holds JSON."""
    return hash(tuple(field for field in astuple(value) if not isinstance(field, dict)))
