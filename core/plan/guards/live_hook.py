"""Hooks follow their delete policy and are never pruned."""

from __future__ import annotations

from core.model.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.model.plan import Entry
from core.model.reasons import Cause
from core.plan.guards.context import GuardContext, Hold


def live_hook(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if read_live_directives(live).hook_phases:
        return Hold(Cause.IS_HOOK.of(), Entry.DROPPED)
    return None
