"""The images that live objects run."""

from __future__ import annotations

from collections.abc import Iterable

from core.cluster.values import Live
from core.model.keys import dig

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))


def images_of(objects: Iterable[Live]) -> tuple[str, ...]:
    specs = [
        dig(live, *path)
        for live in objects
        if isinstance(live, dict)
        for path in ([("spec",)] if live["kind"] == "Pod" else _POD_SPECS)
    ]
    lists = (dig(spec, field) for spec in specs for field in ("initContainers", "containers"))
    images = (dig(each, "image") for found in lists if isinstance(found, list) for each in found)
    return tuple(sorted({image for image in images if isinstance(image, str)}))
