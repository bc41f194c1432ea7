"""`replacements`: a field of one object, copied into fields of others."""

from __future__ import annotations

from typing import Any, NamedTuple

from core.build.kustomize import field_paths
from core.build.kustomize.embedded_values import replaced
from core.build.kustomize.field_specs import dotted
from core.build.kustomize.go_scalars import noun_for, unquoted
from core.build.kustomize.growth_limit import require_modest
from core.build.kustomize.known_fields import REPLACEMENT, fits
from core.build.kustomize.place import Absent, Fault, Place, Report, Spelling
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import ANNOTATIONS, MISSING, Resource
from core.build.kustomize.resource_id import Gvk, ResourceId
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.selector import Selector
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath
from core.model.text import some_of

_DEFAULT_PATH = "metadata.name"
SECRET_AS_NAME = (
    'a target of a replacement has no "fieldPaths", so a secret value would become the name of '
    "an object, which cannot be hidden; say which field is meant"
)


class _Value(NamedTuple):
    data: Any
    text: str  # empty for a map or a list


def transform(resources: ResourceSet, call: PluginCall) -> None:
    for entry in call.config["replacements"]:
        with call.report.catching(entry.place):
            for replacement in _from_file(entry, call) if entry["path"] else [entry]:
                with call.report.catching(replacement.place):
                    _replace(resources, replacement, call.report)


def _from_file(entry: Setting, call: PluginCall) -> list[Setting]:
    if entry["source"].given or entry["targets"]:
        raise entry.fault('a replacement has a "path" or a source and targets, not both')
    documents = call.folder.documents(entry["path"], "kubectl")
    if not documents:
        raise entry["path"].fault("the file of replacements is empty")
    found = list(documents[0]) if isinstance(documents[0].value, list) else documents[:1]
    return [r for r in found if fits(r, REPLACEMENT, call.report, "a replacement", strict=False)]


def _replace(resources: ResourceSet, replacement: Setting, report: Report) -> None:
    source, literal = replacement["source"], replacement["sourceValue"]
    if source.given == literal.given or not replacement["targets"]:
        raise Fault('a replacement needs targets, and either "source" or "sourceValue"')
    for target in replacement["targets"]:
        if not target["select"].given:
            raise target.fault('a target needs "select"')
    value = _Value(unquoted(literal.text), literal.text)
    secrets: frozenset[str] = frozenset()
    if source.given:
        holder, path = _find_source(resources, source)
        value = _read(holder, path, source["options"])
        secrets = holder.secrets_in(path, value.text or value.data)
    # Without a delimiter kustomize reads the source anew each time, and a target may change it.
    is_live = source.given and not source["options"]["delimiter"]
    for target in replacement["targets"]:
        paths = list(target["fieldPaths"]) or [Setting(_DEFAULT_PATH, target.place)]
        for resource in _targets(resources, target):
            if secrets and not target["fieldPaths"]:
                raise target.fault(SECRET_AS_NAME)
            resource.secret_values |= secrets
            if source.given:
                resource.unreadable = resource.unreadable or holder.unreadable
            for entry in paths:
                try:
                    _write_all(resource, entry, target["options"], value, report)
                except Fault as fault:
                    raise entry.fault(fault.message) from None
                if is_live and resource is holder and not isinstance(value.data, dict | list):
                    value = _read(holder, path, source["options"])


def _ids(resource: Resource, no_namespace: str = "") -> list[ResourceId]:
    """Replacements go by the namespace that is written, whatever the scope of the kind."""
    return [resource.id._replace(scope=resource.namespace or no_namespace), *resource.previous]


def _find_source(resources: ResourceSet, source: Setting) -> tuple[Resource, FieldPath]:
    gvk, name, namespace = Gvk.from_setting(source), source["name"].text, source["namespace"].text
    found = [
        resource
        for resource in (resources.named(name) if name else resources)
        if any(
            gvk.selects(known.gvk) and name in ("", known.name) and namespace in ("", known.scope)
            for known in _ids(resource, "default")
        )
    ]
    if not found:
        raise Absent("the source of this replacement matches nothing", source.place)
    if len(found) > 1:
        names = some_of([str(resource) for resource in found])
        raise source.fault(f"the source of this replacement matches several objects: {names}")
    written = source["fieldPath"].text or _DEFAULT_PATH
    try:
        path = field_paths.look_up(found[0], field_paths.split(written))
    except Fault as fault:
        raise source["fieldPath"].fault(fault.message) from None
    if path is None or found[0].get(path) in (None, {}, []):
        raise source["fieldPath"].fault(f"{found[0]} has no {written}")
    return found[0], path


def _read(resource: Resource, path: FieldPath, options: Setting) -> _Value:
    data, text = resource.get(path), resource.text_at(path)
    require_modest(data)
    if not options["delimiter"]:
        return _Value(data, text)
    if isinstance(data, dict | list):
        raise options.fault(f"a delimiter splits a single value, and this is {noun_for(data)}")
    pieces, index = text.split(options["delimiter"].text), options["index"].number
    if not 0 <= index < len(pieces):
        raise options["index"].fault(f"the source has no part {index}; it has {len(pieces)}")
    return _Value(pieces[index], pieces[index])


def _targets(resources: ResourceSet, target: Setting) -> list[Resource]:
    select, rejects = Selector(target["select"]), [Selector(entry) for entry in target["reject"]]
    return [
        resource
        for resource in select.candidates(resources)
        if any(map(select.matches_id, _ids(resource)))
        and select.matches_marks(resource)
        and not any(
            (reject.has_marks and reject.matches_marks(resource))
            or (reject.has_id and any(map(reject.matches_id, _ids(resource))))
            for reject in rejects
        )
    ]


def _write_all(
    resource: Resource, entry: Setting, options: Setting, value: _Value, report: Report
) -> None:
    parts = field_paths.split(entry.text)
    creator = entry.place if options["create"] else None
    if _write_inside_text(resource, parts, value, entry.place, creator is not None):
        return
    if resource.has_records and resource.get(ANNOTATIONS, MISSING) is None:
        resource.store(ANNOTATIONS, {})
    paths = field_paths.matches(resource, parts, creator)
    if not paths:
        advice = "" if creator else '; "create: true" under options would add it'
        raise Fault(f"{resource} has no {entry.text}{advice}")
    for path in paths:
        if path == field_paths.NOWHERE:
            report.notice(
                f"nothing is created in {resource}: a field on the way is null", entry.place
            )
        else:
            _write(resource, path, options, value, entry.place)


def _write(
    resource: Resource, path: FieldPath, options: Setting, value: _Value, place: Place
) -> None:
    old, text = resource.get(path, MISSING), value.text
    whole = isinstance(value.data if old is MISSING else old, dict | list)
    if delimiter := options["delimiter"].text:
        if whole:
            raise Fault(f"a delimiter splits a single value, and {dotted(path)} is not one")
        pieces, index = resource.text_at(path).split(delimiter), options["index"].number
        pieces[max(index, 0) : max(index + 1, 0)] = [text]
        require_modest(text := delimiter.join(pieces))
    if whole:
        resource.untie(path)
        if path == ANNOTATIONS:
            resource.lose_records()
        resource.set(path, value.data, place)
        return
    # The field keeps its type. A new one has none yet, and takes what its text suggests.
    is_text = isinstance(old, str) or path[:2] == ANNOTATIONS
    data = text if is_text else unquoted(text)
    if old is not MISSING and not is_text and noun_for(data) != noun_for(old):
        raise Fault(f"{dotted(path)} of {resource} is {noun_for(old)}, and the new value is not")
    if type(old) is int and type(data) is float and resource.text_at(path).isdigit():
        raise Fault(f"{dotted(path)} of {resource} is a whole number, and the new value is not")
    resource.overwrite(path, data, place, Spelling(text, False))


def _write_inside_text(
    resource: Resource, parts: list[str], value: _Value, place: Place, create: bool
) -> bool:
    """A path may go on into a string that holds JSON or YAML."""
    for depth in range(1, len(parts)):
        try:
            path = field_paths.look_up(resource, parts[:depth])
        except Fault:
            return False
        if path is None:
            return False
        if isinstance(text := resource.get(path), str):
            changed = replaced(text, parts[depth:], value.data, value.text, create)
            if changed is not None:
                resource.set(path, changed, place)
            return changed is not None
    return False
