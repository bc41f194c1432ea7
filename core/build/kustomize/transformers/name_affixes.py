"""`namePrefix` and `nameSuffix`."""

from __future__ import annotations

from core.build.kustomize.field_specs import fields_at, require_scalar
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting
from core.build.kustomize.step import Step

# The server dictates the names of the first two; `namespace` renames the third.
_FIXED_NAMES = (
    Gvk(kind="CustomResourceDefinition"),
    Gvk("apiregistration.k8s.io", "", "APIService"),
    Gvk(kind="Namespace"),
)


def transform(resources: ResourceSet, step: Step) -> None:
    if not step.fields.specs and not step.config["fieldSpecs"].given:
        raise step.config.fault(f"a {step.kind} needs fieldSpecs")
    for side in ("prefix", "suffix"):
        if side in step.kind.lower() and (affix := step.config[side]):
            for resource in resources:
                if not any(fixed.selects(resource.original_id.gvk) for fixed in _FIXED_NAMES):
                    _extend(resource, affix, side == "prefix", step)


def _extend(resource: Resource, affix: Setting, in_front: bool, step: Step) -> None:
    for spec in step.fields.for_kind(resource.original_id.gvk):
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
