"""Helm's and cli-utils' ways to say that an object outlives its manifest."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey, annotations_of
from core.plan.guards.context import Entry, Hold, Scene

_KEEP = {
    "cli-utils.sigs.k8s.io/on-remove": "keep",
    "client.lifecycle.config.k8s.io/deletion": "detach",
    "helm.sh/resource-policy": "keep",
}


async def keep_annotation(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    for name, value in _KEEP.items():
        if annotations_of(live).get(name, "").strip().lower() == value:
            return Hold(f"it is annotated {name}: {value}, so the project lets go", Entry.RELEASED)
    return None
