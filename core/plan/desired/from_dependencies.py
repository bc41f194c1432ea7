"""What the projects that go first will have put in the cluster when a later one's turn comes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from msgspec import Struct, field

from core.model.keys import Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr


class FromDependencies(RedactedRepr, Struct, frozen=True):
    crds: Mapping[ObjectKey, Json] = field(default_factory=dict)  # new, or changed
    created: frozenset[ObjectKey] = frozenset()  # of the kinds that an object can be refused for
    # The ConfigMaps and Secrets that they write, by API path. A chart may take values from them.
    data: Hidden[Mapping[str, Json]] = field(default_factory=dict)

    @classmethod
    def by_all(cls, parts: Iterable[FromDependencies]) -> FromDependencies:
        crds: dict[ObjectKey, Json] = {}
        created: set[ObjectKey] = set()
        data: dict[str, Json] = {}
        for part in parts:
            data |= part.data
            crds |= part.crds
            created |= part.created
        return cls(crds, frozenset(created), data)


NO_DEPENDENCIES = FromDependencies()
