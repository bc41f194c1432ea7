"""Deleting a CustomResourceDefinition deletes every object of its kind."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD
from core.model.text import some_of
from core.observe.neighbours import CannotTell
from core.plan.guards.context import Hold, Scene


async def occupied_crd(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if key.group_kind != CRD:
        return None
    defined = (live["spec"]["group"], live["spec"]["names"]["kind"])
    if wanted := [str(each) for each in scene.desired if each.group_kind == defined]:
        return Hold(f"it holds objects that are still in Git: {some_of(wanted)}")
    try:
        instances = await scene.survey.instances(live)
    except CannotTell as cause:
        return Hold(f"cannot tell what it holds ({cause})")
    staying = sorted(
        str(each.key)
        for each in instances
        if each.uid not in scene.pruned_uids
        and not (each.owner_uids and all(uid in scene.pruned_uids for uid in each.owner_uids))
    )
    if staying:
        return Hold(f"it holds objects that are not being pruned: {some_of(staying)}")
    return None
