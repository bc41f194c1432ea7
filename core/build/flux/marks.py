"""What a label or an annotation on an object tells Flux's kustomize-controller."""

from __future__ import annotations

from core.model.keys import Json, annotations_of, labels_of

FLUX_PREFIX = "kustomize.toolkit.fluxcd.io/"


def has_mark(body: Json, name: str, value: str) -> bool:
    marks = (labels_of(body), annotations_of(body))
    return any(str(each.get(FLUX_PREFIX + name)).lower() == value for each in marks)


def is_left_alone(body: Json) -> bool:
    """Flux neither applies nor prunes it, whether the mark is in Git or on the live object."""
    return has_mark(body, "reconcile", "disabled") or has_mark(body, "ssa", "ignore")


def is_only_created(body: Json) -> bool:
    return has_mark(body, "ssa", "ifnotpresent")
