"""Puts a plan's prunes, replacements and hooks through the guards, with all that goes with them."""

from __future__ import annotations

from collections.abc import Mapping

from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.plan.cascade import Cascade, Owners
from core.plan.guards import first_hold
from core.plan.guards.context import GuardContext, Hold
from core.plan.guards.kept_hook import kept_hook
from core.plan.guards.taken_along import taken_along, takes_data
from core.plan.neighbours import Listing, NotListed
from core.plan.reasons import Cause
from core.plan.unseen_takes import Remedy
from core.plan.values import Action, Task


def guard_deletes(
    deletes: list[Task], live: Mapping[ObjectKey, Json], context: GuardContext
) -> tuple[dict[ObjectKey, Task], dict[ObjectKey, Hold]]:
    """Those that pass, with their `takes`, and a hold for each other.

    All count as going at first. One that is held then keeps what it needs, round after round.
    """
    owners = Owners(deletes, context)
    going, holds = {task.key: task for task in deletes}, dict[ObjectKey, Hold]()
    while True:
        cascade = owners.cascade(going.values())
        context = replace(context, pruned_uids=cascade.going)
        found = _own_holds(going, live, context) or {
            key: Hold(reason) for key in going if (reason := taken_along(key, cascade, context))
        }
        if not found:
            return {key: with_takes(task, cascade) for key, task in going.items()}, holds
        holds |= found
        going = {key: task for key, task in going.items() if key not in found}


def _own_holds(
    going: Mapping[ObjectKey, Task], live: Mapping[ObjectKey, Json], context: GuardContext
) -> dict[ObjectKey, Hold]:
    holds, missing = {}, set[Listing]()
    for key, task in going.items():
        try:
            if task.action is Action.PRUNE and (hold := first_hold(key, live[key], context)):
                holds[key] = hold
            earlier = context.live.found(key) if task.action is Action.HOOK else None
            if earlier and (hold := kept_hook(key, earlier, context)):
                holds[key] = hold
        except NotListed as unread:
            missing |= unread.listings
    if missing:
        raise NotListed(missing)
    return holds


def with_takes(task: Task, cascade: Cascade, *, may_orphan: bool = True) -> Task:
    doubt, remedy = cascade.unseen.get(task.key, (None, None))
    if remedy is Remedy.ORPHAN and may_orphan:
        return replace(task, orphans=True)
    return replace(
        task,
        takes=cascade.takes[task.key],
        dangerous=task.dangerous or takes_data(task.key, cascade),
        notes=(*task.notes, Cause.TAKES_UNSEEN.of(doubt.reason)) if doubt else task.notes,
    )
