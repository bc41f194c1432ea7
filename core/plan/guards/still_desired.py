"""One object can be served by two API groups, and so have two keys."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of
from core.plan.guards.context import Entry, Hold, Scene


async def still_desired(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if uid_of(live) in scene.desired_uids:
        return Hold("it is still in Git, under another API group", Entry.DROPPED)
    return None
