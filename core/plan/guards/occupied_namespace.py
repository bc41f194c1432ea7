"""Deleting a Namespace deletes all that is in it."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE
from core.model.text import some_of
from core.plan.guards.context import GuardContext, Hold
from core.plan.neighbours import CannotTell
from core.plan.reasons import Cause


def occupied_namespace(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    if key.group_kind != NAMESPACE:
        return None
    if wanted := [str(each) for each in context.desired.objects if each.namespace == key.name]:
        return Hold(Cause.HOLDS_DESIRED.of(some_of(wanted)))
    try:
        contents = context.neighbours.contents(key.name)
    except CannotTell as cause:
        return Hold(Cause.CONTENTS_UNKNOWN.of(cause))
    if staying := sorted(str(each.key) for each in contents if each.uid not in context.pruned_uids):
        return Hold(Cause.HOLDS_OTHERS.of(some_of(staying)))
    return None
