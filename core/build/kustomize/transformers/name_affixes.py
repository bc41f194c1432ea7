"""`namePrefix` and `nameSuffix`."""

from __future__ import annotations

from core.build.kustomize.field_specs import fields_at, require_scalar
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting

# The server dictates the names of the first two; `namespace` renames the third.
_FIXED_NAMES = (
    Gvk(kind="CustomResourceDefinition"),
    Gvk("apiregistration.k8s.io", "", "APIService"),
    Gvk(kind="Namespace"),
)


def transform(resources: ResourceSet, call: PluginCall) -> None:
    if not call.fields.specs and not call.config["fieldSpecs"].given:
        raise call.config.fault(f"a {call.kind} needs fieldSpecs")
    for side in ("prefix", "suffix"):
        if side in call.kind.lower() and (affix := call.config[side]):
            for resource in resources:
                if not any(fixed.selects(resource.original_id.gvk) for fixed in _FIXED_NAMES):
                    _extend(resource, affix, side == "prefix", call)


def _extend(resource: Resource, affix: Setting, in_front: bool, call: PluginCall) -> None:
    for spec in call.fields.for_kind(resource.original_id.gvk):
        if spec.path == "metadata/name":
            resource.remember_id()
            if in_front:
                resource.prefixes += (affix.text,)
            else:
                resource.suffixes += (affix.text,)
        if spec.gvk.selects(resource.id.gvk):
            for path, value in fields_at(resource, spec, affix.place):
                require_scalar(resource, path, value)
                old = resource.text_at(path)
                resource.set(path, affix.text + old if in_front else old + affix.text, affix.place)
