"""An object is pruned only while its live annotation names this inventory."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import owner_of
from core.plan.guards.context import Entry, Hold, Scene


async def not_ours(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    owner = owner_of(live)
    if owner == scene.inventory_id:
        return None
    if owner is None:
        return Hold("it does not carry this project's ownership mark", Entry.DROPPED)
    return Hold(f'it moved to another project (inventory "{owner}")', Entry.DROPPED)
