"""What a delete would take along must pass the guards, as if it were pruned itself."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.plan.cascade import Cascade
from core.plan.guards import PROTECTING, first_hold
from core.plan.guards.context import GuardContext
from core.plan.guards.dangerous_kind import needs_consent
from core.plan.neighbours import Neighbour
from core.plan.reasons import Cause, Reason
from core.plan.unseen_takes import Remedy
from core.plan.values import Entry, Taken

# These get a copy of their owner's annotations, and keep it when the owner's change.
_COPIES = ("ReplicaSet", "ControllerRevision")


def taken_along(key: ObjectKey, cascade: Cascade, context: GuardContext) -> Reason | None:
    context = replace(context, pruned_uids=cascade.going_with[key])
    for taken in cascade.takes[key]:
        if reason := _why_it_stays(taken, cascade.neighbours[taken.uid], context):
            return replace(reason, taken=str(taken.key))
    doubt, remedy = cascade.unseen.get(key, (None, None))
    if doubt and remedy is Remedy.HOLD and not context.allow_dangerous:
        return Cause.TAKES_UNKNOWN.of(doubt.reason)
    return None


def takes_data(key: ObjectKey, cascade: Cascade) -> bool:
    return any(
        needs_consent(taken.key, _as_live(cascade.neighbours[taken.uid]))
        for taken in cascade.takes[key]
        if not taken.derived
    )


def _why_it_stays(taken: Taken, neighbour: Neighbour, context: GuardContext) -> Reason | None:
    wanted = context.desired.objects.get(taken.key)
    if taken.uid in context.desired_uids and not (wanted and wanted.is_hook):
        return Cause.IN_GIT.of()
    if taken.key.kind in _COPIES:
        return None
    if neighbour.project not in (None, context.desired.inventory_ref.id):
        return Cause.ANOTHERS.of(neighbour.project)
    if taken.derived:
        return None
    if (hold := first_hold(taken.key, _as_live(neighbour), context, PROTECTING)) is None:
        return None
    return hold.reason if hold.entry is Entry.STAYS else Cause.MARKED_TO_STAY.of()


def _as_live(neighbour: Neighbour) -> Json:
    marks = {"annotations": dict(neighbour.annotations), "labels": dict(neighbour.labels)}
    return {"metadata": {"uid": neighbour.uid, **marks}}
