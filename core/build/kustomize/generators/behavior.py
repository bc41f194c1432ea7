"""Adds a generated object to the rest, or lets it merge with or replace one of them."""

from __future__ import annotations

from core.build.kustomize.field_origins import Wrote
from core.build.kustomize.place import Absent, Fault
from core.build.kustomize.resource import ANNOTATIONS, LABELS, NAME, NAMESPACE, Resource
from core.build.kustomize.resource_set import ResourceSet
from core.model.keys import FieldPath
from core.model.text import some_of


def absorb(resources: ResourceSet, new: Resource) -> None:
    found = resources.known_as(new.id)
    takes_over = new.behavior in ("merge", "replace")
    if not found and takes_over:
        raise Absent(f"nothing to {new.behavior}: {resources.describe_absence(new.id)}", new.place)
    if not found:
        resources.add(new)
    elif len(found) > 1:
        names = some_of([str(resource) for resource in found])
        raise Fault(f"{new} could mean any of {names}", new.place)
    elif takes_over:
        _take_over(found[0], new)
    else:
        advice = '; set "behavior" to merge or replace' if new.behavior else ""
        raise Fault(f"{new} is already defined at {found[0].place.origin()}{advice}", new.place)


def _take_over(old: Resource, new: Resource) -> None:
    """`old` keeps its position and its names, and gets the new body."""
    merges = new.behavior == "merge"
    for path in (LABELS, ANNOTATIONS, *((("data",), ("binaryData",)) if merges else ())):
        _inherit(old, new, path)
    new.set(NAME, old.id.name, old.place_of(NAME))
    if old.namespace:
        new.set(NAMESPACE, old.namespace, old.place_of(NAMESPACE))
    elif new.namespace:
        new.remove(NAMESPACE)
    old.adopt(new)
    old.needs_hash &= new.needs_hash
    old.generator_place = new.place
    if not merges:
        old.place, old.origin_note = new.place, new.origin_note


def _inherit(old: Resource, new: Resource, path: FieldPath) -> None:
    own, inherited = new.get(path), old.texts_at(path)
    if path not in (LABELS, ANNOTATIONS):
        inherited = {k: "" if old.get((*path, k)) is None else v for k, v in inherited.items()}
    if inherited:
        new.store(path, inherited | (own or {}))
        new.history += [
            Wrote((*path, key), old.place_of((*path, key)))
            for key in inherited
            if key not in (own or {})
        ]
    elif own == {}:
        new.remove(path)
