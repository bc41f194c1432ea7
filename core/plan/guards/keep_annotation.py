"""Other tools' ways to say that an object outlives its manifest."""

from __future__ import annotations

from core.build.directives import KEEP_MARKS
from core.model.keys import Json, ObjectKey, annotations_of, labels_of
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def keep_annotation(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    marks = labels_of(live) | annotations_of(live)  # Flux reads both
    for name, value in KEEP_MARKS.items():
        if marks.get(name, "").strip().lower() == value:
            return Hold(Cause.KEEP_ANNOTATION.of(name, value), Entry.DISOWNED)
    return None
