"""The suffix that makes a generated object's name depend on its content."""

from __future__ import annotations

from core.build.kustomize.go_scalars import short_hash
from core.build.kustomize.place import Fault
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import MISSING, NAME, Resource
from core.build.kustomize.resource_set import ResourceSet
from core.model.keys import Json

# For each kind: the fields that always count, and the map that counts when it is there.
_HASHED = {"ConfigMap": (("data",), "binaryData"), "Secret": (("type", "data"), "stringData")}


def transform(resources: ResourceSet, call: PluginCall) -> None:
    for resource in resources:
        if resource.needs_hash:
            add_hash(resource)


def add_hash(resource: Resource) -> None:
    kind, body = resource.id.gvk.kind, resource.body
    if kind not in _HASHED or resource.get(NAME, MISSING) is MISSING:
        raise Fault(f"only a named ConfigMap or Secret can have a hash suffix, not {resource}")
    always, optional = _HASHED[kind]
    content: Json = {"kind": kind, "name": ""}
    for field in always:
        value = body.get(field)
        content[field] = value if isinstance(value, dict) else resource.text_at((field,))
    if isinstance(body.get(optional), dict):
        content[optional] = body[optional]
    resource.remember_id()
    resource.set(NAME, f"{resource.id.name}-{short_hash(content)}", resource.generator_place)
