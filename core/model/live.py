"""Live objects as they were read. A read that failed is unknown, never absent."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct

from core.model.keys import Json, ObjectKey
from core.model.resources import Resource
from core.model.values import Discreet, Hidden


class Unreadable(Struct, frozen=True):
    reason: str


Live = Json | Unreadable | None


class ListPosition(Struct, frozen=True):
    """Where a watch can take up the list that brought some objects."""

    resource: Resource
    namespace: str
    keys: frozenset[ObjectKey]
    version: str | None
    unlabelled: bool  # one of them lacks our label


class LiveObjects(Discreet, Struct, frozen=True, eq=False):
    objects: Hidden[Mapping[ObjectKey, Live]]
    positions: tuple[ListPosition, ...] = ()

    def found(self, key: ObjectKey) -> Json | None:
        """For callers to whom absent and unreadable are the same."""
        live = self.objects.get(key)
        return live if isinstance(live, dict) else None
