"""`images`."""

from __future__ import annotations

import re
from typing import Any

from core.build.kustomize.field_specs import fields_at, misshapen, require_scalar
from core.build.kustomize.go_regexp import compiled
from core.build.kustomize.go_scalars import text_of
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath

_TAG_AND_DIGEST = r"(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?\z"
_Rule = tuple[re.Pattern[str], Setting]


def transform(resources: ResourceSet, call: PluginCall) -> None:
    rules: list[_Rule] = []
    for entry in call.config["imageTags"] or [call.config["imageTag"]]:
        try:
            rules.append((compiled(f"^{entry['name'].text}{_TAG_AND_DIGEST}"), entry))
        except Fault:
            raise entry["name"].fault("an image's name must be a valid pattern") from None
    outcomes: dict[tuple[str, int], tuple[str, Place | None]] = {}
    for resource in resources:
        if resource.id.gvk.kind == "CustomResourceDefinition":
            continue
        paths: list[FieldPath] = []
        _find_containers(resource, resource.body, (), paths)
        for spec in call.fields.for_kind(resource.id.gvk):
            paths += [path for path, _ in fields_at(resource, spec)]
        # A field that both searches find is rewritten twice, so it gets a tagSuffix twice.
        visits: dict[FieldPath, int] = {}
        for path in paths:
            visits[path] = visits.get(path, 0) + 1
        for path, times in visits.items():
            require_scalar(resource, path, value := resource.get(path))
            key = (text_of(value), times)
            if key not in outcomes:
                outcomes[key] = _rewritten(*key, rules)
            image, place = outcomes[key]
            if place is not None and value is not None:
                resource.set(path, image, place)


def _find_containers(
    resource: Resource, value: Any, path: FieldPath, found: list[FieldPath]
) -> None:
    """Any list named containers or initContainers counts, in any kind and at any depth."""
    for key, item in value.items() if type(value) is dict else enumerate(value):
        kind = type(item)
        if kind is dict or kind is list:
            _find_containers(resource, item, (*path, key), found)
        if kind is list and key in ("containers", "initContainers"):
            for index, container in enumerate(item):
                if not isinstance(container, dict | None):
                    raise misshapen(resource, (*path, key, index), "a map")
                if container and "image" in container:
                    found.append((*path, key, index, "image"))


def _rewritten(image: str, times: int, rules: list[_Rule]) -> tuple[str, Place | None]:
    place = None
    for pattern, entry in rules:
        for _ in range(times):
            if pattern.search(image):
                image = _apply(image, entry)
                fields = (entry[name] for name in ("digest", "newTag", "tagSuffix", "newName"))
                place = next((field.place for field in fields if field), place)
    return image, place


def _apply(image: str, entry: Setting) -> str:
    # A colon before the first slash belongs to the registry's port.
    start = max(image.find("/"), 0)
    rest, _, digest = image[start:].partition("@")
    rest, _, tag = rest.partition(":")
    name = entry["newName"].text or image[:start] + rest
    if entry["newTag"] or entry["digest"]:
        tag, digest = entry["newTag"].text, entry["digest"].text
    elif entry["tagSuffix"]:
        tag, digest = tag + entry["tagSuffix"].text, ""
    return name + (f":{tag}" if tag else "") + (f"@{digest}" if digest else "")
