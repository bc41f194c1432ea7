"""`labels`, `commonLabels` and `commonAnnotations`: pairs that are put into maps."""

from __future__ import annotations

from core.build.kustomize.field_specs import fields_at, misshapen
from core.build.kustomize.history import Wrote
from core.build.kustomize.resource import MISSING
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.step import Step


def transform(resources: ResourceSet, step: Step) -> None:
    setting = step.config["labels" if step.kind == "LabelTransformer" else "annotations"]
    pairs = setting.pairs()
    texts = {key: value.text for key, value in pairs.items()}
    for resource in resources if pairs else ():
        for spec in step.fields.for_kind(resource.id.gvk):
            for path, marks in fields_at(resource, spec, setting.place):
                if marks is None:
                    continue
                if marks is MISSING:
                    resource.set(path, texts, setting.place)
                elif isinstance(marks, dict):
                    resource.store(path, marks | texts)
                else:
                    raise misshapen(resource, path, "a map")
                resource.history += [Wrote((*path, k), value.place) for k, value in pairs.items()]
