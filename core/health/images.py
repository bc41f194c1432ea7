"""The images that live objects run."""

from __future__ import annotations

from collections.abc import Iterable

from core.cluster.values import Live
from core.model.keys import text_at
from core.model.pod_specs import containers_in, pod_spec_of


def images_of(objects: Iterable[Live]) -> tuple[str, ...]:
    specs = (pod_spec_of(live) for live in objects if isinstance(live, dict))
    images = {text_at(each, "image") for spec in specs for each in containers_in(spec)}
    return tuple(sorted(images - {""}))
