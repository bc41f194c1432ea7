"""The annotation on a hook's object. It names the run that wrote it, and its secret fields."""

from __future__ import annotations

from collections.abc import Iterable

from core.model.keys import Json, annotations_of
from core.model.kinds import RUN_ANNOTATION
from core.plan.values import Change, Phase
from core.secrets.tagged_fields import mark_for, tags_in

_NO_SECRETS = "plain"


def run_mark(run_id: str, phase: Phase, secret_fields: Iterable[str]) -> str:
    return f"{run_id}/{phase} {mark_for(secret_fields) or _NO_SECRETS}"


def with_run_mark(body: Json, mark: str) -> Json:
    annotations = annotations_of(body) | {RUN_ANNOTATION: mark}
    return body | {"metadata": body["metadata"] | {"annotations": annotations}}


def is_from_the_same_run(live: Json, mark: str) -> bool:
    return annotations_of(live).get(RUN_ANNOTATION, "").split()[:1] == mark.split()[:1]


def marked_secret(live: Json | None) -> frozenset[str] | None:
    """The tags of its secret fields. None if it ran as a hook, and its mark does not say."""
    mark = annotations_of(live).get(RUN_ANNOTATION)
    if mark is None:
        return frozenset()
    _, says, tags = mark.partition(" ")
    return tags_in(tags) if says else None


def apart_from_run_mark(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Each run writes a new mark, so to a hook it is no change."""
    return tuple(change for change in changes if RUN_ANNOTATION not in change.path)
