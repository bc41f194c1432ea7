"""`labels`, `commonLabels` and `commonAnnotations`: pairs that are put into maps."""

from __future__ import annotations

from core.build.kustomize.field_origins import Wrote
from core.build.kustomize.field_specs import fields_at, misshapen
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import MISSING, Resource
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath


def transform(resources: ResourceSet, call: PluginCall) -> None:
    setting = call.config["labels" if call.kind == "LabelTransformer" else "annotations"]
    if pairs := setting.pairs():
        texts = {key: value.text for key, value in pairs.items()}
        for resource in resources:
            _mark(resource, call, setting, pairs, texts)


def _mark(
    resource: Resource,
    call: PluginCall,
    setting: Setting,
    pairs: dict[str, Setting],
    texts: dict[str, str],
) -> None:
    added: dict[str, list[FieldPath]] = {key: [] for key in pairs}
    for spec in call.fields.for_kind(resource.id.gvk):
        for path, marks in fields_at(resource, spec, setting.place):
            if marks is None:
                continue
            if marks is MISSING:
                marks = {}
                resource.history.append(Wrote(path, setting.place))
            elif not isinstance(marks, dict):
                raise misshapen(resource, path, "a map")
            resource.store(path, marks | texts)
            for key, value in pairs.items():
                field = (*path, key)
                resource.history.append(Wrote(field, value.place))
                if key not in marks:
                    added[key].append(field)
                elif field in resource.ties:
                    resource.overwrite(field, texts[key], value.place)
    for group in added.values():
        if len(group) > 1:
            resource.ties.update(dict.fromkeys(group, group))
