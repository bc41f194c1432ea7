"""The objects of one kustomization, in order, indexed by every name that they have had."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from core.build.kustomize.place import Absent, Fault, Place
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import ResourceId
from core.model.text import some_of


class ResourceSet:
    def __init__(self) -> None:
        self._positions: dict[Resource, int] = {}
        self._counter = count()
        # May hold more than it should; look-ups check.
        self._by_name: dict[str, dict[Resource, None]] = {}

    def __iter__(self) -> Iterator[Resource]:
        return iter(list(self._positions))

    def __len__(self) -> int:
        return len(self._positions)

    def add(self, resource: Resource) -> None:
        self._positions[resource] = next(self._counter)
        resource.on_rename = self._index
        for known in resource.ids:
            self._by_name.setdefault(known.name, {})[resource] = None

    def remove(self, resource: Resource) -> None:
        del self._positions[resource]

    def named(self, name: str) -> list[Resource]:
        """Those that have, or once had, the name."""
        found = [
            resource
            for resource in self._by_name.get(name, ())
            if resource in self._positions and any(known.name == name for known in resource.ids)
        ]
        return sorted(found, key=self._positions.__getitem__)

    def known_as(self, wanted: ResourceId) -> list[Resource]:
        return [resource for resource in self.named(wanted.name) if wanted in resource.ids]

    def the_one_known_as(self, wanted: ResourceId, place: Place) -> Resource:
        found = self.known_as(wanted)
        if len(found) > 1:
            names = some_of([str(resource) for resource in found])
            raise Fault(f"the patch for {wanted} matches several objects: {names}", place)
        if not found:
            raise Absent(f"the patch matches nothing: {self.describe_absence(wanted)}", place)
        return found[0]

    def describe_absence(self, wanted: ResourceId) -> str:
        alike = [r for r in self.named(wanted.name) if r.id.gvk.kind == wanted.gvk.kind]
        hint = f"; there is {alike[0].id.gvk.api_version} {alike[0]}" if alike else ""
        return f"there is no {wanted.gvk.api_version} {wanted}{hint}"

    def collisions(self) -> Iterator[tuple[Resource, Resource]]:
        """Each object whose id an earlier one has, with that one."""
        seen: dict[ResourceId, Resource] = {}
        for resource in self:
            if (first := seen.setdefault(resource.id, resource)) is not resource:
                yield resource, first

    def _index(self, resource: Resource) -> None:
        self._by_name.setdefault(resource.id.name, {})[resource] = None
