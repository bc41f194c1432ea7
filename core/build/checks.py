"""What must hold of every built object, whichever way it was built."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from core.build.directives import HELM_HOOK, HOOK
from core.build.values import Build, Manifest
from core.model.errors import Problem
from core.model.keys import FieldPath, Json, ObjectKey, annotations_of
from core.model.text import closest, one_line

MAX_OBJECTS = 100_000
MAX_PROBLEMS = 200
NO_VERSION = "apiVersion is missing"
_HOOK_ANNOTATIONS = {HOOK, HELM_HOOK}
_LOCAL_CONFIG = "config.kubernetes.io/local-config"
_PLACEHOLDER = re.compile(r"\{\{|\$\{|<%")
# These become segments of a request's path.
_SEGMENT = re.compile(r"(?!\.\.?$)[^/%\x00-\x1f\x7f]+")
_KIND = re.compile(r"[A-Za-z][-\w]*", re.ASCII)
_API_VERSION = re.compile(r"(?:[A-Za-z0-9][-A-Za-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9.]*")

_Fault = tuple[str, FieldPath]


def is_local_config(body: Json) -> bool:
    return annotations_of(body).get(_LOCAL_CONFIG, "false") not in ("false", False)


def placed_key(body: Json, default_namespace: str | None) -> ObjectKey | None:
    """None for an object that is faulty, or is never sent."""
    if any(_faults(body)) or is_local_config(body):
        return None
    return _placed(ObjectKey.of(body), default_namespace)


def _placed(key: ObjectKey, default_namespace: str | None) -> ObjectKey:
    return key if key.namespace else key._replace(namespace=default_namespace or "")


def problems_of(build: Build, default_namespace: str | None) -> Iterator[Problem]:
    if len(build.manifests) > MAX_OBJECTS:
        yield Problem(f"the project has more than the limit of {MAX_OBJECTS:,} objects; split it")
        return
    seen: dict[ObjectKey, Manifest] = {}
    for manifest in build.manifests:
        faults = list(_faults(manifest.body))
        for message, path in faults:
            origin = build.locate(manifest, path)
            yield Problem(message, origin.file, origin.line)
        if not faults:
            key = ObjectKey.of(manifest.body)
            first = seen.setdefault(_placed(key, default_namespace), manifest)
            # Within a chart a name may repeat, as it does for hooks of different events.
            if first is not manifest and not (first.release and first.release is manifest.release):
                message = f"duplicate object: {key} is also defined at {first.origin}"
                yield Problem(message, manifest.origin.file, manifest.origin.line)


def _faults(body: Json) -> Iterator[_Fault]:
    yield from _name_faults(body, ("apiVersion",), _API_VERSION)
    yield from _name_faults(body, ("kind",), _KIND)
    metadata = body.get("metadata")
    if not isinstance(metadata, dict):
        wrong = f"metadata must be a map, not {_type_of(metadata)}"
        yield wrong if metadata else _missing(body, ("metadata",), "metadata.name"), ("metadata",)
        return
    if metadata.get("name") in (None, "") and metadata.get("generateName"):
        yield from _name_faults(metadata, ("metadata", "generateName"), _SEGMENT)
        if not annotations_of(body).keys() & _HOOK_ANNOTATIONS:
            message = "only a hook may have generateName in place of metadata.name"
            yield message, ("metadata", "generateName")
    else:
        yield from _name_faults(metadata, ("metadata", "name"), _SEGMENT)
    if metadata.get("namespace") not in (None, ""):
        yield from _name_faults(metadata, ("metadata", "namespace"), _SEGMENT)
    for name in ("labels", "annotations"):
        entries = metadata.get(name)
        if not isinstance(entries, dict | None):
            yield f"metadata.{name} must be a map, not {_type_of(entries)}", ("metadata", name)
            continue
        for key, value in (entries or {}).items():
            if not isinstance(value, str | None):
                yield _not_a_string(f'metadata.{name}["{key}"]', value), ("metadata", name, key)


def _name_faults(holder: Json, path: tuple[str, ...], form: re.Pattern[str]) -> Iterator[_Fault]:
    value, name = holder.get(path[-1]), ".".join(path)
    if value in (None, ""):
        yield _missing(holder, path, name), path
    elif not isinstance(value, str):
        yield _not_a_string(name, value), path
    elif _PLACEHOLDER.search(value):
        yield f'{name} is an unrendered template: "{one_line(value, 100)}"; render it first', path
    elif not form.fullmatch(value):
        yield f'invalid {name}: "{one_line(value, 100)}"', path


def _missing(holder: Json, path: tuple[str, ...], name: str) -> str:
    close = closest(path[-1], (key for key in holder if key not in (path[-1], "namespace", "data")))
    return f"{name} is missing" + (f' (is "{close}" misspelt?)' if close else "")


def _not_a_string(name: str, value: Any) -> str:
    advice = "" if isinstance(value, dict | list) else "; put it in quotes"
    return f"{name} must be a string, not {_type_of(value)}{advice}"


def _type_of(value: Any) -> str:
    names = {dict: "a map", list: "a list", str: "a string", bool: "a boolean"}
    return names.get(type(value), "a number")
