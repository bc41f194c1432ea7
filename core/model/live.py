"""Live objects as they were read. A read that failed is unknown, never absent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from core.model.keys import Json, ObjectKey
from core.model.resources import Resource


@dataclass(frozen=True)
class Unreadable:
    reason: str


Live = Json | Unreadable | None


@dataclass(frozen=True)
class ListPosition:
    """Where a watch can take up the list that brought some objects."""

    resource: Resource
    namespace: str
    keys: frozenset[ObjectKey]
    version: str | None
    unlabelled: bool  # one of them lacks our label


@dataclass(frozen=True, eq=False)
class LiveObjects:
    objects: Mapping[ObjectKey, Live] = field(repr=False)
    positions: tuple[ListPosition, ...] = ()

    def found(self, key: ObjectKey) -> Json | None:
        """For callers to whom absent and unreadable are the same."""
        live = self.objects.get(key)
        return live if isinstance(live, dict) else None
