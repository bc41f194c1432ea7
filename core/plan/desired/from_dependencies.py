"""What the projects that go first will have put in the cluster when a later one's turn comes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from msgspec import Struct, field

from core.model.keys import Json, ObjectKey


class FromDependencies(Struct, frozen=True):
    crds: Mapping[ObjectKey, Json] = field(default_factory=dict)  # new, or changed
    created: frozenset[ObjectKey] = frozenset()  # of the kinds that an object can be refused for

    @classmethod
    def by_all(cls, parts: Iterable[FromDependencies]) -> FromDependencies:
        crds: dict[ObjectKey, Json] = {}
        created: set[ObjectKey] = set()
        for part in parts:
            crds |= part.crds
            created |= part.created
        return cls(crds, frozenset(created))


NO_DEPENDENCIES = FromDependencies()
