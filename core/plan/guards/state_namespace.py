"""The Namespace that holds the inventory is never pruned."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.model.plan import Entry
from core.model.reasons import Cause
from core.plan.guards.context import GuardContext, Hold


def state_namespace(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind == NAMESPACE and key.name == context.desired.home.namespace:
        return Hold(Cause.HOLDS_INVENTORY.of(), Entry.RELEASED)
    return None
