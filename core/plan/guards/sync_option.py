"""Argo CD's options, read from the live object."""

from __future__ import annotations

from core.model.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.plan.guards.context import Hold, Scene


async def sync_option(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    options = read_live_directives(live).options
    if "Prune=false" in options:
        return Hold("it has the sync option Prune=false")
    # In Argo CD this option guards against removing the application, not one object of it.
    if "Delete=false" in options and not scene.desired:
        return Hold("it has the sync option Delete=false, and the whole project is being removed")
    return None
