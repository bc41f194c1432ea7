"""Hooks follow their delete policy and are never pruned."""

from __future__ import annotations

from core.model.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.plan.guards.context import Entry, Hold, Scene


async def live_hook(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if read_live_directives(live).hook_phases:
        return Hold("it is a hook, and hooks are never pruned", Entry.DROPPED)
    return None
