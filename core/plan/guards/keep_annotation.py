"""Helm's and cli-utils' ways to say that an object outlives its manifest."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey, annotations_of
from core.model.plan import Entry
from core.model.reasons import Cause
from core.plan.guards.context import GuardContext, Hold

_KEEP = {
    "cli-utils.sigs.k8s.io/on-remove": "keep",
    "client.lifecycle.config.k8s.io/deletion": "detach",
    "helm.sh/resource-policy": "keep",
}


def keep_annotation(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    for name, value in _KEEP.items():
        if annotations_of(live).get(name, "").strip().lower() == value:
            return Hold(Cause.KEEP_ANNOTATION.of(name, value), Entry.RELEASED)
    return None
