"""The Namespace that holds the inventory is never pruned."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.plan.guards.context import GuardContext, Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def state_namespace(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind == NAMESPACE and key.name == context.desired.inventory_ref.namespace:
        return Hold(Cause.HOLDS_INVENTORY.of(), Entry.DISOWNED)
    return None
