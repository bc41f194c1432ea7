"""`vars`: a field of one object, put in place of `$(NAME)` in others."""

from __future__ import annotations

import re
from typing import Any

from core.build.kustomize import field_paths
from core.build.kustomize.field_specs import FieldSpecs, fields_at, misshapen
from core.build.kustomize.go_scalars import text_of
from core.build.kustomize.place import Absent, Place, Report
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import Gvk, ResourceId, gvk_of
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath
from core.model.text import some_of

_MENTION = re.compile(r"\$(?:\$|\(([^)]*)\))")
_INDEXED = re.compile(r"(.*)\[(\d+)]")


def declare(variables: dict[str, Setting], entry: Setting) -> None:
    name = entry["name"].text
    if name in variables:
        first = variables[name].place.origin()
        twice = first == entry.place.origin()
        why = "comes in twice, since its base does" if twice else f"is already declared at {first}"
        raise entry.fault(f'the var "{name}" {why}')
    variables[name] = entry


def bind(entry: Setting, resources: ResourceSet) -> None:
    """Marks the object that the var reads, which may be renamed before it is read."""
    wanted = _source_of(entry)
    found = [
        resource
        for resource in resources.named(wanted.name)
        if any(
            known[:2] == wanted[:2] and wanted.scope in ("", known.scope) for known in resource.ids
        )
    ]
    if len(found) > 1:
        names = some_of([str(resource) for resource in found])
        raise entry.fault(f'the var "{entry["name"].text}" could mean any of {names}')
    for resource in found:
        resource.var_names += (entry["name"].text,)


def _source_of(entry: Setting) -> ResourceId:
    reference = entry["objref"]
    gvk = Gvk.from_setting(reference)
    if reference["apiVersion"]:
        given = gvk_of(reference["apiVersion"].text, gvk.kind)
        gvk = given._replace(group=given.group or gvk.group)
    return ResourceId(gvk, reference["name"].text, reference["namespace"].text)


def substitute(
    resources: ResourceSet, variables: dict[str, Setting], fields: FieldSpecs, report: Report
) -> None:
    if not variables:
        return
    sources = {name: resource for resource in resources for name in resource.var_names}
    expander = _Expander()
    for name, entry in variables.items():
        with report.catching(entry.place):
            value, expander.secrets[name] = _read(entry, sources.get(name))
            expander.values[name] = value, entry.place
            expander.unreadable[name] = sources[name].unreadable
    for resource in resources:
        with report.catching(resource.place):
            for spec in fields.for_kind(resource.id.gvk):
                for path, value in fields_at(resource, spec):
                    expander.expand_field(resource, path, value)
    for name in expander.values:
        if name not in expander.used:
            report.notice(f'the var "{name}" is never used', variables[name].place)


def _read(entry: Setting, source: Resource | None) -> tuple[Any, frozenset[str]]:
    """The value, and what is secret in it."""
    name = entry["name"].text
    if source is None:
        wanted = _source_of(entry)
        what = f"{wanted.gvk.api_version} {wanted.gvk.kind} {wanted.name}".strip()
        raise Absent(f'the var "{name}" reads {what}, and there is none', entry["objref"].place)
    written = entry["fieldref"]["fieldPath"].text or "metadata.name"
    parts: list[str] = []
    for part in field_paths.split(written):
        indexed = _INDEXED.fullmatch(part)
        parts += filter(None, indexed.groups()) if indexed else [part]
    path = field_paths.look_up(source, parts)
    if path is None:
        raise entry["fieldref"].fault(f'the var "{name}" reads {written}, which {source} lacks')
    value = source.get(path)
    value = source.text_at(path) if isinstance(value, str | None) else value
    return value, source.secrets_in(path, value)


class _Expander:
    def __init__(self) -> None:
        self.values: dict[str, tuple[Any, Place]] = {}
        self.secrets: dict[str, frozenset[str]] = {}
        self.unreadable: dict[str, str | None] = {}
        self.used: set[str] = set()

    def expand_field(self, resource: Resource, path: FieldPath, value: Any) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._expand(resource, (*path, key), item)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                if not isinstance(item, str):
                    raise misshapen(resource, (*path, index), "a string")
                self._expand(resource, (*path, index), item)
        else:
            self._expand(resource, path, value)

    def _expand(self, resource: Resource, path: FieldPath, text: Any) -> None:
        if not isinstance(text, str) or "$" not in text:
            return
        places = []

        def value_for(mention: re.Match[str]) -> Any:
            if mention[1] not in self.values:
                return "$" if mention[1] is None else mention[0]
            self.used.add(mention[1])
            value, place = self.values[mention[1]]
            if isinstance(value, dict | list):
                return mention[0]
            places.append(place)
            resource.secret_values |= self.secrets[mention[1]]
            resource.unreadable = resource.unreadable or self.unreadable[mention[1]]
            return value

        # A mention that stands alone keeps the type of its value.
        whole = _MENTION.fullmatch(text)
        result = value_for(whole) if whole else _MENTION.sub(lambda m: text_of(value_for(m)), text)
        if result != text:
            resource.overwrite(path, result, places[-1] if places else resource.place_of(path))
