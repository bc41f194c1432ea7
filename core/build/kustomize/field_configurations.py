"""The field specs in force: the defaults, and what `configurations` and `crds` add."""

from __future__ import annotations

from functools import cache
from typing import Any

from msgspec import Struct

from core.build.kustomize.default_fields import FIELDS, NAME_REFERENCES
from core.build.kustomize.field_specs import FieldSpec, FieldSpecs
from core.build.kustomize.ordering import kind_order
from core.build.kustomize.place import Fault
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.setting import Setting
from core.model.keys import Json

_CRD_MARKS = {
    "x-kubernetes-annotation": "commonAnnotations",
    "x-kubernetes-label-selector": "commonLabels",
    "x-kubernetes-identity": "namePrefix",
}
_MAX_CRD_FIELDS = 200_000


class Configuration(Struct, frozen=True, eq=False):
    fields: dict[str, FieldSpecs]
    references: dict[Gvk, FieldSpecs]

    def __getitem__(self, name: str) -> FieldSpecs:
        return self.fields.get(name) or FieldSpecs()

    def merged(self, other: Configuration) -> Configuration:
        if other is EMPTY or (other is defaults() and self in (EMPTY, other)):
            return self if other is EMPTY else other
        fields = {name: _sorted(self[name].merged(other[name])) for name in FIELDS}
        references = dict(self.references)
        for gvk, specs in other.references.items():
            references[gvk] = references[gvk].merged(specs) if gvk in references else specs
        return Configuration(fields, _sorted_references(references))


EMPTY = Configuration({}, {})


@cache
def defaults() -> Configuration:
    return Configuration(
        {name: _sorted(FieldSpecs(specs)) for name, specs in FIELDS.items()},
        _sorted_references({gvk: FieldSpecs(specs) for gvk, specs in NAME_REFERENCES.items()}),
    )


def _sorted(specs: FieldSpecs) -> FieldSpecs:
    return FieldSpecs(sorted(specs.specs, key=lambda spec: kind_order(spec.gvk)))


def _sorted_references(references: dict[Gvk, FieldSpecs]) -> dict[Gvk, FieldSpecs]:
    return {gvk: references[gvk] for gvk in sorted(references, key=kind_order)}


def from_file(content: Setting) -> Configuration:
    references: dict[Gvk, FieldSpecs] = {}
    for entry in content["nameReference"]:
        gvk, specs = Gvk.from_setting(entry), FieldSpecs.from_setting(entry["fieldSpecs"])
        references[gvk] = references[gvk].merged(specs) if gvk in references else specs
    fields = {name: _sorted(FieldSpecs.from_setting(content[name])) for name in FIELDS}
    return Configuration(fields, references)


def from_definitions(content: Setting) -> Configuration:
    """Reads a `crds` file: OpenAPI definitions by type name, with x-kubernetes-* marks."""
    types: dict[str, Json] = {}
    for name, definition in content.pairs().items():
        if definition.given and not isinstance(definition.value, dict):
            raise definition.fault(
                "a file under crds holds OpenAPI definitions by type name; "
                "a CustomResourceDefinition belongs under resources"
            )
        properties = definition["schema"]["properties"].pairs()
        types[name] = {k: v.value for k, v in properties.items() if isinstance(v.value, dict)}
    fields: dict[str, list[FieldSpec]] = {name: [] for name in _CRD_MARKS.values()}
    references: dict[Gvk, list[FieldSpec]] = {}
    pending: list[tuple[Gvk, tuple[str, ...], str]] = [
        (Gvk(kind=name.rpartition(".")[2]), (name,), "")
        for name, properties in types.items()
        if properties.keys() >= {"kind", "apiVersion", "metadata"}
    ]
    for gvk, trail, prefix in pending:
        if len(pending) > _MAX_CRD_FIELDS:
            raise Fault("the definitions expand to too many fields")
        for key, schema in types[trail[-1]].items():
            for mark, name in _CRD_MARKS.items():
                if isinstance(schema.get(mark), str):
                    fields[name].append(FieldSpec(gvk, prefix + key))
            if referent := _referent(schema):
                name_key = schema.get("x-kubernetes-object-ref-name-key", "name")
                spec = FieldSpec(gvk, f"{prefix}{key}/{name_key}")
                references.setdefault(referent, []).append(spec)
            inner = schema.get("$ref")
            if isinstance(inner, str) and inner in types and inner not in trail:
                pending.append((gvk, (*trail, inner), f"{prefix}{key}/"))
    return Configuration(
        {name: FieldSpecs(specs) for name, specs in fields.items()},
        {gvk: FieldSpecs(specs) for gvk, specs in references.items()},
    )


def _referent(schema: dict[str, Any]) -> Gvk | None:
    version = schema.get("x-kubernetes-object-ref-api-version")
    kind = schema.get("x-kubernetes-object-ref-kind")
    return Gvk("", version, kind) if isinstance(version, str) and isinstance(kind, str) else None
