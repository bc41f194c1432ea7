"""An object is pruned only while its live annotation names this inventory."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import owner_of
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def not_ours(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    owner = owner_of(live)
    if owner == context.desired.inventory_ref.id:
        return None
    if owner is None:
        return Hold(Cause.NOT_MARKED.of(), Entry.DROPPED)
    return Hold(Cause.MOVED.of(owner), Entry.DROPPED)
