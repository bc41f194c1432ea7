"""`namespace`."""

from __future__ import annotations

from core.build.kustomize.field_specs import FieldSpec, fields_at, misshapen, require_scalar
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import MISSING, Resource
from core.build.kustomize.resource_id import CLUSTER_SCOPE, Gvk
from core.build.kustomize.resource_set import ResourceSet
from core.model.keys import FieldPath

_OWN_NAMESPACE = FieldSpec(Gvk(), "metadata/namespace", True)
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
# For each value of setRoleBindingSubjects, the field and value that a subject must have.
_SUBJECTS = {
    "defaultOnly": ("name", "default"),
    "allServiceAccounts": ("kind", "ServiceAccount"),
    "none": None,
}


def transform(resources: ResourceSet, call: PluginCall) -> None:
    namespace, mode = call.config["metadata"]["namespace"], call.config["setRoleBindingSubjects"]
    if mode and mode.text not in _SUBJECTS:
        raise mode.fault(f"setRoleBindingSubjects must be one of {', '.join(_SUBJECTS)}")
    if not namespace:
        return
    text, only_unset = namespace.text, bool(call.config["unsetOnly"])
    wanted_subject = _SUBJECTS[mode.text or "defaultOnly"]
    for resource in resources:
        if resource.from_helm:
            continue
        resource.remember_id()
        paths = [
            path
            for spec in _specs_for(resource, call)
            for path, _ in fields_at(resource, spec, namespace.place)
        ]
        if wanted_subject:
            paths += subject_paths(resource, *wanted_subject)
        for path in paths:
            require_scalar(resource, path, value := resource.get(path, MISSING))
            if not only_unset or value in (MISSING, None, ""):
                resource.set(path, text, namespace.place)
    for resource, first in resources.collisions():
        resources.remove(resource)
        call.report.add(
            f"this namespace makes two objects into {resource}: "
            f"{first.place.origin()} and {resource.place.origin()}",
            namespace.place,
        )


def _specs_for(resource: Resource, call: PluginCall) -> list[FieldSpec]:
    gvk = resource.id.gvk
    specs = [] if resource.id.scope == CLUSTER_SCOPE else [_OWN_NAMESPACE]
    return specs + [
        spec
        for spec in call.fields.for_kind(gvk)
        if spec.path != _OWN_NAMESPACE.path
        and (spec.path != "metadata/name" or gvk.api_version == "v1")
        and not (spec.gvk.kind in _BINDINGS and spec.path in ("subjects", "subjects/namespace"))
    ]


def subject_paths(resource: Resource, key: str, wanted: str) -> list[FieldPath]:
    subjects = resource.body.get("subjects") if resource.id.gvk.kind in _BINDINGS else None
    if not isinstance(subjects, list | None):
        raise misshapen(resource, ("subjects",), "a list")
    paths: list[FieldPath] = []
    for index, subject in enumerate(subjects or ()):
        if not isinstance(subject, dict | None):
            raise misshapen(resource, ("subjects", index), "a map")
        if subject and subject.get(key) == wanted:
            paths.append(("subjects", index, "namespace"))
    return paths
