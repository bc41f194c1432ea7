"""Flux's marks that keep it from touching a live object at all."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.plan.desired.declared import is_held_back
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause


def held_back(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    return Hold(Cause.HELD_BACK.of()) if is_held_back(live, context.desired.inputs.config) else None
