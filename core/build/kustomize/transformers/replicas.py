"""`replicas`."""

from __future__ import annotations

from core.build.kustomize.field_specs import fields_at, require_scalar
from core.build.kustomize.place import Absent
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource_set import ResourceSet


def transform(resources: ResourceSet, call: PluginCall) -> None:
    name, count = call.config["replica"]["name"], call.config["replica"]["count"]
    found = False
    for resource in resources.named(name.text):
        for spec in call.fields.specs:
            if not any(old.name == name.text and spec.gvk.selects(old.gvk) for old in resource.ids):
                continue
            found = True
            if spec.gvk.selects(resource.id.gvk):
                for path, value in fields_at(resource, spec, count.place):
                    require_scalar(resource, path, value)
                    quoted = isinstance(value, str) and resource.spelling(path).quoted
                    resource.set(path, str(count.number) if quoted else count.number, count.place)
    if not found:
        kinds = ", ".join(dict.fromkeys(spec.gvk.kind for spec in call.fields.specs))
        raise Absent(f'nothing named "{name.text}" has replicas (looked at {kinds})', name.place)
