"""Deleting a Namespace deletes all that is in it."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.model.neighbours import CannotTell, Neighbour
from core.model.reasons import Cause
from core.model.text import some_of
from core.plan.guards.context import GuardContext, Hold

_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


def occupied_namespace(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind != NAMESPACE:
        return None
    if wanted := [str(each) for each in context.desired.objects if each.namespace == key.name]:
        return Hold(Cause.HOLDS_DESIRED.of(some_of(wanted)))
    try:
        contents = context.neighbours.contents(key.name)
    except CannotTell as cause:
        return Hold(Cause.CONTENTS_UNKNOWN.of(cause))
    services = {each.key.name for each in contents if each.key.kind == "Service"}
    if staying := sorted(str(each.key) for each in contents if _stays(each, services, context)):
        return Hold(Cause.HOLDS_OTHERS.of(some_of(staying)))
    return None


def _stays(neighbour: Neighbour, services: set[str], context: GuardContext) -> bool:
    key = neighbour.key
    return not (
        neighbour.uid in context.pruned_uids
        or neighbour.owner_uids
        or (not key.group and (key.kind, key.name) in _IN_EVERY_NAMESPACE)
        # A Service's Endpoints depend on it, though they name no owner.
        or (key.group_kind == ("", "Endpoints") and key.name in services)
        or (
            neighbour.hook
            and neighbour.project == context.desired.home.id
            and key.kind in ("Job", "Pod")
        )
    )
