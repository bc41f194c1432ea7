"""Some deletions lose data, and need a consent of their own."""

from __future__ import annotations

from core.model.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.model.kinds import DANGEROUS
from core.plan.guards.context import Hold, Scene


def needs_consent(key: ObjectKey, live: Json) -> str | None:
    if key.group_kind in DANGEROUS:
        return f"deleting a {key.kind} can lose data"
    if "Prune=confirm" in read_live_directives(live).options:
        return "it has the sync option Prune=confirm"
    return None


async def dangerous_kind(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if not scene.allow_dangerous and (why := needs_consent(key, live)):
        return Hold(f"{why}; pass --allow-dangerous to prune it", unlocked_by="allow_dangerous")
    return None
