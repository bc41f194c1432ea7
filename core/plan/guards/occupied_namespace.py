"""Deleting a Namespace deletes all that is in it."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.model.text import some_of
from core.observe.neighbours import CannotTell, Neighbour
from core.plan.guards.context import Hold, Scene

_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


async def occupied_namespace(key: ObjectKey, live: Json, scene: Scene) -> Hold | None:
    if key.group_kind != NAMESPACE:
        return None
    if wanted := [str(each) for each in scene.desired if each.namespace == key.name]:
        return Hold(f"it holds objects that are still in Git: {some_of(wanted)}")
    try:
        contents = await scene.survey.contents(key.name)
    except CannotTell as cause:
        return Hold(f"cannot tell what it holds ({cause})")
    services = {each.key.name for each in contents if each.key.kind == "Service"}
    if staying := sorted(str(each.key) for each in contents if _stays(each, services, scene)):
        return Hold(f"it holds objects that are not being pruned: {some_of(staying)}")
    return None


def _stays(neighbour: Neighbour, services: set[str], scene: Scene) -> bool:
    key = neighbour.key
    return not (
        neighbour.uid in scene.pruned_uids
        or neighbour.owner_uids
        or (not key.group and (key.kind, key.name) in _IN_EVERY_NAMESPACE)
        # A Service's Endpoints depend on it, though they name no owner.
        or (key.group_kind == ("", "Endpoints") and key.name in services)
        or (
            neighbour.hook
            and neighbour.project == scene.inventory_id
            and key.kind in ("Job", "Pod")
        )
    )
