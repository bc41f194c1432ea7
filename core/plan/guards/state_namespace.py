"""The Namespace that holds the inventory is never pruned."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.plan.guards.context import Entry, Hold, Scene


async def state_namespace(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if key.group_kind == NAMESPACE and key.name == scene.state_namespace:
        return Hold("it holds this project's inventory", Entry.RELEASED)
    return None
