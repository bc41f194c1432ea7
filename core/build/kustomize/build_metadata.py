"""The annotations and the label that `buildMetadata` asks for, and those that never get out."""

from __future__ import annotations

from typing import Any

from core.build.kustomize.field_specs import misshapen
from core.build.kustomize.place import Place, Report
from core.build.kustomize.resource import ANNOTATIONS, LABELS, MISSING, Resource
from core.build.kustomize.setting import Setting
from core.build.kustomize.yaml_text import inline_scalar
from core.model.keys import FieldPath, Json

_OPTIONS = ("originAnnotations", "transformerAnnotations", "managedByLabel")
_ORIGIN = "config.kubernetes.io/origin"
_TRANSFORMATIONS = "alpha.config.kubernetes.io/transformations"
_INTERNAL = frozenset(
    {"config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id"}
    | {
        f"internal.config.kubernetes.io/{name}"
        for name in (
            *("path", "index", "id", "seqindent", "prefixes", "suffixes", "refBy"),
            *("previousKinds", "previousNames", "previousNamespaces", "generatorBehavior"),
            *("allowNameChange", "allowKindChange", "needsHashSuffix"),
            "annotations-migration-resource-id",
        )
    }
    | {_ORIGIN, _TRANSFORMATIONS}
)


def options_of(setting: Setting, report: Report) -> dict[str, Place]:
    for entry in setting:
        if entry.text not in _OPTIONS:
            report.notice(f"no effect: buildMetadata takes {', '.join(_OPTIONS)}", entry.place)
    return {entry.text: entry.place for entry in setting}


def configured_by(file: Json, kind: str, name: str = "", namespace: str = "") -> Json:
    plugin = {"apiVersion": "builtin", "kind": kind, "name": name, "namespace": namespace}
    where = {"repo": file.get("repo"), "ref": file.get("ref"), "configuredIn": file.get("path")}
    return where | {"configuredBy": plugin}


def finish(resource: Resource, options: dict[str, Place]) -> None:
    found = resource.get(ANNOTATIONS, MISSING)
    if found is not MISSING:
        if found and not isinstance(found, dict):
            raise misshapen(resource, ANNOTATIONS, "a map")
        kept = {k: v for k, v in resource.texts_at(ANNOTATIONS).items() if k not in _INTERNAL}
        if not kept or kept != found:
            resource.store(ANNOTATIONS, kept or MISSING)
    if (place := options.get("originAnnotations")) and resource.origin_note:
        _mark(resource, ANNOTATIONS, _ORIGIN, "".join(_lines(resource.origin_note)), place)
    if (place := options.get("transformerAnnotations")) and resource.transformer_notes:
        text = "".join("- " + "  ".join(_lines(note)) for note in resource.transformer_notes)
        _mark(resource, ANNOTATIONS, _TRANSFORMATIONS, text, place)
    if place := options.get("managedByLabel"):
        _mark(resource, LABELS, "app.kubernetes.io/managed-by", "kustomize-v5.8.1", place)


def _mark(resource: Resource, path: FieldPath, key: str, text: str, place: Place) -> None:
    for depth in (1, 2):
        if (holder := resource.get(path[:depth])) is None:
            resource.set(path[:depth], {}, place)
        elif not isinstance(holder, dict):
            raise misshapen(resource, path[:depth], "a map")
    resource.set((*path, key), text, place)


def _lines(note: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in note.items():
        if isinstance(value, dict):
            lines += [f"{key}:\n", *(f"  {line}" for line in _lines(value))]
        elif value:
            lines.append(f"{key}: {inline_scalar(value)}\n")
    return lines
