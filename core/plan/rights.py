"""Finds, before the first write, what the user's RBAC will forbid."""

from __future__ import annotations

from collections.abc import Iterator

from core.build.directives import BEFORE_CREATION
from core.model.resources import CONFIG_MAPS, LEASES
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Observed, Right
from core.plan.desired.objects import Desired
from core.plan.reasons import Cause, Reason
from core.plan.values import Action, Task
from core.records.inventory_ref import InventoryRef

_VERBS = {
    Action.CREATE: ("patch", "create"),
    Action.UPDATE: ("patch",),
    Action.REPLACE: ("delete", "patch", "create"),
    Action.PRUNE: ("delete",),
    Action.HOOK: ("patch", "create"),
}


def unasked_rights(tasks: list[Task], desired: Desired, observed: Observed) -> frozenset[Right]:
    if observed.may_do_anything:
        return frozenset()
    needed = {right for task in tasks for right in _for_task(task, desired, observed)}
    return frozenset({*needed, *_for_records(desired.inventory_ref)} - observed.denied.keys())


def mark_forbidden(tasks: list[Task], desired: Desired, observed: Observed) -> list[Reason]:
    """Adds to the impact of each forbidden task, and sums them up."""
    if not any(observed.denied.values()):
        return []
    forbidden = []
    for index, task in enumerate(tasks):
        if right := next(filter(observed.denied.get, _for_task(task, desired, observed)), None):
            impact = (*task.impact, str(Cause.FORBIDDEN.of(f"{right.verb} it")))
            tasks[index] = replace(task, impact=impact)
            forbidden.append(f"{right.verb} {task.key}")
    reasons = [Cause.FORBIDDEN.of(some_of(forbidden, 5))] if forbidden else []
    if right := next(filter(observed.denied.get, _for_records(desired.inventory_ref)), None):
        reasons.append(
            Cause.RECORDS_FORBIDDEN.of(right.verb, right.resource.plural, right.namespace)
        )
    return reasons


def _for_task(task: Task, desired: Desired, observed: Observed) -> list[Right]:
    verbs = _VERBS.get(task.action, ())
    if task.action is Action.HOOK and (task.uid or set(task.delete_policies) - {BEFORE_CREATION}):
        verbs = (*verbs, "delete")
    resource = desired.resource_of(task.key, observed.discovery) if verbs else None
    return [Right(verb, resource, task.key.namespace, task.key.name) for verb in verbs if resource]


def _for_records(inventory_ref: InventoryRef) -> Iterator[Right]:
    for resource, name in (
        (CONFIG_MAPS, inventory_ref.inventory_name),
        (LEASES, inventory_ref.key("lock").name),
    ):
        yield Right("update", resource, inventory_ref.namespace, name)
        yield Right("create", resource, inventory_ref.namespace)
