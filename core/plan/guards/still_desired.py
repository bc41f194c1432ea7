"""One object can be served by two API groups, and so have two keys."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def still_desired(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if uid_of(live) in context.desired_uids:
        return Hold(Cause.STILL_DESIRED.of(), Entry.DROPPED)
    return None
