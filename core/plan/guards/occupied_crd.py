"""Deleting a CustomResourceDefinition deletes every object of its kind."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CRD
from core.model.text import some_of
from core.plan.guards.context import GuardContext, Hold
from core.plan.neighbours import CannotTell
from core.plan.reasons import Cause


def occupied_crd(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind != CRD:
        return None
    if names := dig(live, "spec", "names"):
        defined = (live["spec"]["group"], names["kind"])
        if wanted := [str(each) for each in context.desired.objects if each.group_kind == defined]:
            return Hold(Cause.HOLDS_DESIRED.of(some_of(wanted)))
    try:
        instances = context.neighbours.instances(key.name)
    except CannotTell as cause:
        return Hold(Cause.CONTENTS_UNKNOWN.of(cause))
    if staying := sorted(
        str(each.key) for each in instances if each.uid not in context.pruned_uids
    ):
        return Hold(Cause.HOLDS_OTHERS.of(some_of(staying)))
    return None
