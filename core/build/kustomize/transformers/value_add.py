"""The ValueAddTransformer: one value, set in fields or put into the file paths that they hold."""

from __future__ import annotations

import posixpath

from core.build.kustomize.field_paths import look_up
from core.build.kustomize.field_specs import require_scalar, split_path
from core.build.kustomize.go_scalars import unquoted
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import NAMESPACE
from core.build.kustomize.resource_id import CLUSTER_SCOPE
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.selector import Selector
from core.build.kustomize.transformers.namespace import subject_paths


def transform(resources: ResourceSet, call: PluginCall) -> None:
    value = call.config["value"]
    text = value.text or call.folder.path.name
    if not call.config["targets"]:
        raise call.config.fault("a ValueAddTransformer needs targets")
    for target in call.config["targets"]:
        parts, position = split_path(target["fieldPath"].text), target["filePathPosition"].number
        if not target["fieldPath"] or position < 0:
            raise target.fault("a target needs a fieldPath, and no negative filePathPosition")
        for resource in Selector(target["selector"]).select(resources):
            if parts == NAMESPACE:
                for subject in subject_paths(resource, "name", "default"):
                    resource.set(subject, text, value.place)
                if resource.id.scope == CLUSTER_SCOPE:
                    continue
            if path := look_up(resource, parts, value.place):
                require_scalar(resource, path, resource.get(path))
                new = _inserted(resource.text_at(path), position - 1, text) if position else text
                resource.set(path, new if parts == NAMESPACE else unquoted(new), value.place)


def _inserted(file_path: str, index: int, part: str) -> str:
    parts = [piece for piece in file_path.split("/") if piece]
    parts.insert(index, part)
    return posixpath.normpath(("/" if file_path.startswith("/") else "") + "/".join(parts))
