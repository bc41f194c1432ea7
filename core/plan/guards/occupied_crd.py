"""Deleting a CustomResourceDefinition deletes every object of its kind."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD
from core.model.neighbours import CannotTell
from core.model.reasons import Cause
from core.model.text import some_of
from core.plan.guards.context import GuardContext, Hold


def occupied_crd(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind != CRD:
        return None
    defined = (live["spec"]["group"], live["spec"]["names"]["kind"])
    if wanted := [str(each) for each in context.desired.objects if each.group_kind == defined]:
        return Hold(Cause.HOLDS_DESIRED.of(some_of(wanted)))
    try:
        instances = context.neighbours.instances(live)
    except CannotTell as cause:
        return Hold(Cause.CONTENTS_UNKNOWN.of(cause))
    staying = sorted(
        str(each.key)
        for each in instances
        if each.uid not in context.pruned_uids
        and not (each.owner_uids and all(uid in context.pruned_uids for uid in each.owner_uids))
    )
    if staying:
        return Hold(Cause.HOLDS_OTHERS.of(some_of(staying)))
    return None
