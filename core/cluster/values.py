"""What was read from a cluster: its kinds and its objects. A failed read is unknown, not absent."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from msgspec import Struct

from core.model.keys import Json, ObjectKey
from core.model.resources import Resource
from core.model.structs import Hidden, RedactedRepr


class Discovery:
    def __init__(self, resources: list[Resource], unreadable_groups: set[str]) -> None:
        self.unreadable_groups = frozenset(unreadable_groups)
        self._versions: dict[tuple[str, str], dict[str, Resource]] = {}
        for resource in resources:
            versions = self._versions.setdefault((resource.group, resource.kind), {})
            versions.setdefault(resource.version, resource)

    def find(self, group: str, kind: str, version: str | None = None) -> Resource | None:
        """Without a version, the one that the server prefers."""
        versions = self._versions.get((group, kind), {})
        return versions.get(version) if version else next(iter(versions.values()), None)

    def versions(self, group: str, kind: str) -> list[str]:
        return list(self._versions.get((group, kind), ()))

    def preferred(self) -> list[Resource]:
        return [next(iter(versions.values())) for versions in self._versions.values()]

    def without(self, kinds: Collection[tuple[str, str]]) -> Discovery:
        rest = [r for kind, v in self._versions.items() if kind not in kinds for r in v.values()]
        return Discovery(rest, set(self.unreadable_groups))

    def same_as(self, other: Discovery) -> bool:
        return self is other or vars(self) == vars(other)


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


class LiveObjects(RedactedRepr, Struct, frozen=True, eq=False):
    objects: Hidden[Mapping[ObjectKey, Live]]
    positions: tuple[ListPosition, ...] = ()

    def found(self, key: ObjectKey) -> Json | None:
        """For callers to whom absent and unreadable are the same."""
        live = self.objects.get(key)
        return live if isinstance(live, dict) else None
