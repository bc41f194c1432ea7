"""One object can be served by two API groups, and so have two keys."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of
from core.model.plan import Entry
from core.model.reasons import Cause
from core.plan.guards.context import GuardContext, Hold


def still_desired(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if uid_of(live) in context.desired_uids:
        return Hold(Cause.STILL_DESIRED.of(), Entry.DROPPED)
    return None
