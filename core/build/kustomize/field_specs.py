"""Field specs say which field of which kinds a transformer touches. One walker visits them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from core.build.kustomize.go_scalars import noun_for
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.resource import MISSING, Resource
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath
from core.yamlio.limits import MAX_NESTING

Field = tuple[FieldPath, Any]


class FieldSpec(NamedTuple):
    gvk: Gvk
    path: str  # such as spec/containers[]/image; a list is entered whether or not it is marked
    create: bool = False


class FieldSpecs:
    def __init__(self, specs: Iterable[FieldSpec] = ()) -> None:
        self.specs = tuple(specs)
        self._by_kind: dict[Gvk, list[FieldSpec]] = {}

    @classmethod
    def from_setting(cls, entries: Setting) -> FieldSpecs:
        return cls(
            FieldSpec(Gvk.from_setting(entry), entry["path"].text, bool(entry["create"]))
            for entry in entries
        )

    def for_kind(self, gvk: Gvk) -> list[FieldSpec]:
        if gvk not in self._by_kind:
            self._by_kind[gvk] = [spec for spec in self.specs if spec.gvk.selects(gvk)]
        return self._by_kind[gvk]

    def merged(self, other: FieldSpecs) -> FieldSpecs:
        """As in kustomize, a new spec is dropped when it covers one that is already there."""
        result = list(self.specs)
        by_path: dict[str, list[FieldSpec]] = {}
        for spec in result:
            by_path.setdefault(spec.path, []).append(spec)
        for spec in other.specs:
            alike = by_path.setdefault(spec.path, [])
            covered = next((old for old in alike if spec.gvk.selects(old.gvk)), None)
            if covered is None:
                result.append(spec)
                alike.append(spec)
            elif covered.create != spec.create:
                raise Fault(f'two field specs for {spec.path} disagree about "create"')
        return FieldSpecs(result)


@lru_cache(maxsize=2048)
def split_path(path: str) -> tuple[str, ...]:
    parts = re.split(r"(?<!\\)/", path.removeprefix("/"))
    if len(parts) > MAX_NESTING:
        raise Fault(f"a field path has more than {MAX_NESTING} parts")
    return tuple(part.replace("\\/", "/") for part in parts)


def fields_at(resource: Resource, spec: FieldSpec, creator: Place | None = None) -> list[Field]:
    """The fields that the spec reaches, with their values.

    If the spec says so and `creator` is given, missing maps on the way are made in its name, and
    a missing last field is returned as MISSING for the caller to set.
    """
    found: list[Field] = []
    _visit(resource, resource.body, (), split_path(spec.path), spec.create and creator, found)
    return found


def _visit(
    resource: Resource,
    value: Any,
    path: FieldPath,
    parts: tuple[str, ...],
    creator: Any,
    found: list[Field],
) -> None:
    for depth, part in enumerate(parts):
        if type(value) is not dict:
            if type(value) is list:
                for index, item in enumerate(value):
                    _visit(resource, item, (*path, index), parts[depth:], creator, found)
            elif value is not None:
                raise misshapen(resource, path, "a map or a list")
            return
        is_list = part.endswith("[]")
        name = part[:-2] if is_list else part
        if not name:
            raise Fault("a field spec's path has an empty part")
        value = value.get(name, MISSING)
        if value is MISSING and (is_list or not creator):
            return
        if value is MISSING and (name.isdigit() or name.startswith("[")):
            raise Fault("a field spec's path reaches every item of a list, and cannot pick one")
        path = (*path, name)
        if value is None and is_list:
            resource.store(path, value := [])
        elif creator and (value is None or value is MISSING):
            if depth == len(parts) - 1:
                value = MISSING
            else:
                resource.set(path, value := {}, creator)
    found.append((path, value))


def misshapen(resource: Resource, path: FieldPath, wanted: str) -> Fault:
    message = f"{dotted(path)} of {resource} must be {wanted}, not {noun_for(resource.get(path))}"
    return Fault(message, resource.place_of(path))


def require_scalar(resource: Resource, path: FieldPath, value: Any) -> None:
    if isinstance(value, dict | list):
        raise misshapen(resource, path, "a single value")


def dotted(path: FieldPath) -> str:
    parts = (f"[{segment}]" if isinstance(segment, int) else f".{segment}" for segment in path)
    return "".join(parts).removeprefix(".")
