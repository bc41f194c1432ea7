"""`patches`, `patchesStrategicMerge` and `patchesJson6902`."""

from __future__ import annotations

import json
from typing import Any

from core.build.kustomize import json_patch
from core.build.kustomize.place import Fault
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import ANNOTATIONS, LABELS, MISSING, NAME, NAMESPACE, Resource
from core.build.kustomize.resource_files import resources_from
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.selector import Selector
from core.build.kustomize.setting import Setting
from core.build.kustomize.strategic_merge import Merge
from core.model.keys import FieldPath, Json
from core.yamlio import Dialect

_KIND: FieldPath = ("kind",)


def transform(resources: ResourceSet, call: PluginCall) -> None:
    if call.kind == "PatchStrategicMergeTransformer":
        _merge_listed(resources, call)
        return
    config, target = call.config, call.config["target"]
    json_only = call.kind == "PatchJson6902Transformer"
    inline, path = config["jsonOp" if json_only else "patch"], config["path"]
    if bool(inline.text.strip()) == bool(path):
        raise config.fault('a patch needs either "path" or "patch", and not both')
    if json_only and not target["name"]:
        raise config.fault("this patch needs a target with a name")

    def read(dialect: Dialect) -> list[Setting]:
        if path:
            return call.folder.objects(path, dialect)
        # kustomize trims this text, so a block at its very end loses its last newline.
        trimmed = inline if json_only else Setting(inline.text.rstrip(), inline.place)
        return call.folder.inline(trimmed, dialect)

    documents = read("kustomize")
    if json_only or (documents and isinstance(documents[0].value, list)):
        operations = next(iter(read("kubectl")), config)
        if not isinstance(operations.value, list) or (json_only and not operations):
            raise operations.fault("a JSON patch must be a list of operations")
        _require_json_if_bracketed(operations)
        if not target.given:
            raise config.fault("a JSON patch needs a target")
        for resource in _select(resources, target, call):
            _apply_operations(resources, resource, operations, remember=not json_only)
        return
    patches = _patches_in(documents, call)
    if not target.given:
        for patch in patches:
            with call.report.catching(patch.place):
                resource = resources.the_one_known_as(patch.id, patch.place)
                _merge(resources, resource, patch, patch.body, config["options"])
    elif len(patches) > 1:
        raise config.fault("a patch with a target must be a single document")
    elif patches:
        content = _with_text_marks(patches[0])
        for resource in _select(resources, target, call):
            aimed = content | {"apiVersion": resource.id.gvk.api_version}
            _merge(resources, resource, patches[0], aimed, config["options"])


def _require_json_if_bracketed(operations: Setting) -> None:
    document = operations.place.document
    text = document.text if document else ""
    if (text.lstrip() if operations.place.host else text).startswith("["):
        try:
            json.loads(text)
        except ValueError:
            raise operations.fault('a patch that begins with "[" must be strict JSON') from None


def _patches_in(documents: list[Setting], call: PluginCall) -> list[Resource]:
    patches = resources_from(documents, call.folder.context)
    for patch in patches:
        if patch.body.get("$patch") == "replace":
            call.report.notice('"$patch: replace" has no effect on a whole object', patch.place)
    return patches


def _select(resources: ResourceSet, target: Setting, call: PluginCall) -> list[Resource]:
    found = Selector(target).select(resources)
    if not found:
        call.report.notice("the target of this patch matches nothing", target.place)
    return found


def _merge_listed(resources: ResourceSet, call: PluginCall) -> None:
    entries = [*call.config["paths"], *filter(None, [call.config["patches"]])]
    problems, count = len(call.report.problems), 0
    for entry in entries:
        with call.report.catching(entry.place):
            is_inline = entry.is_inline or not entry
            documents = call.folder.inline(entry) if is_inline else call.folder.objects(entry)
            for patch in _patches_in(documents, call):
                count += 1
                with call.report.catching(patch.place):
                    resource = resources.the_one_known_as(patch.id, patch.place)
                    no_options = Setting(None, entry.place)
                    _merge(resources, resource, patch, _with_text_marks(patch), no_options)
    if not count and problems == len(call.report.problems):
        raise call.config.fault("these strategic merge patches are all empty")


def _with_text_marks(patch: Resource) -> Json:
    """On these routes kustomize makes strings of a patch's labels and annotations, even of null."""
    metadata = patch.body.get("metadata")
    if not isinstance(metadata, dict):
        return patch.body
    metadata = dict(metadata)
    for path in (LABELS, ANNOTATIONS):
        metadata.pop(path[-1], None)
        if texts := patch.texts_at(path):
            metadata[path[-1]] = texts
    return patch.body | {"metadata": metadata}


def _merge(
    resources: ResourceSet, resource: Resource, patch: Resource, content: Json, options: Setting
) -> None:
    kept = [("apiVersion",), NAMESPACE]
    kept += [] if options["allowKindChange"] else [_KIND]
    kept += [] if options["allowNameChange"] else [NAME]
    if len(kept) < 4:
        resource.remember_id()
    if content.get("$patch") == "replace":
        return  # kustomize makes the replacement, and then drops it
    identity = [(path, resource.get(path), resource.place_of(path)) for path in kept]
    resource.draw_on(patch)
    merge = Merge(resource, patch, content)
    if merge.result is MISSING or not merge.result:
        resources.remove(resource)
        return
    merge.commit()
    if _discards_annotations(content):
        resource.lose_records()
    if not isinstance(resource.body.get("metadata"), dict):
        resource.set(("metadata",), {}, patch.place)
    for path, value, place in identity:
        if value not in (None, ""):
            resource.set(path, value, place)
        elif resource.get(path, MISSING) is not MISSING:
            resource.remove(path)


def _discards_annotations(content: Any) -> bool:
    for key in (*ANNOTATIONS, None):
        if content is None or (
            isinstance(content, dict) and content.get("$patch", "merge") != "merge"
        ):
            return True
        content = content.get(key, MISSING) if isinstance(content, dict) else MISSING
    return False


def _apply_operations(
    resources: ResourceSet, resource: Resource, operations: Setting, *, remember: bool
) -> None:
    if remember:
        resource.remember_id()
    if resource.has_records and resource.get(ANNOTATIONS) is None and resource.get(NAME):
        resource.set(ANNOTATIONS, {}, operations.place)
    json_patch.apply(resource, operations)
    resource.annotations_to_text()
    if any(
        op["path"].text == "/metadata/annotations" and op["op"].text != "test" for op in operations
    ):
        resource.origin_note, resource.transformer_notes = None, []  # the other records survive
    if not resource.body:
        resources.remove(resource)
    elif not isinstance(resource.body.get("metadata"), dict | None):
        raise Fault("after this patch, metadata is not a map")
