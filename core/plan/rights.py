"""Finds, before the first write, what the user's RBAC will forbid."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from core.cluster.access import Access
from core.cluster.client import for_each
from core.model.directives import BEFORE_CREATION
from core.model.home import Home
from core.model.keys import ObjectKey
from core.model.plan import Action, Task
from core.model.resources import CONFIG_MAPS, LEASES, Resource
from core.model.text import some_of

_VERBS = {
    Action.CREATE: ("patch", "create"),
    Action.UPDATE: ("patch",),
    Action.REPLACE: ("delete", "patch", "create"),
    Action.PRUNE: ("delete",),
    Action.HOOK: ("patch", "create"),
}


async def mark_forbidden(
    access: Access, tasks: list[Task], resource_of: Callable[[ObjectKey], Resource | None]
) -> list[str]:
    """Adds to the impact of each forbidden task, and sums them up."""
    writing = [index for index, task in enumerate(tasks) if task.action in _VERBS]
    if not writing or await access.may_do_anything():
        return []

    async def check(index: int) -> str | None:
        task = tasks[index]
        resource = resource_of(task.key)
        for verb in _verbs(task):
            if resource and await access.denies(verb, resource, task.key.namespace, task.key.name):
                tasks[index] = replace(
                    task, impact=(*task.impact, f"forbidden: you may not {verb} it")
                )
                return f"{verb} {task.key}"
        return None

    denied = [each for each in await for_each(writing, check) if each]
    return [f"forbidden: you may not {some_of(denied, 5)}"] if denied else []


def _verbs(task: Task) -> Iterator[str]:
    yield from _VERBS[task.action]
    if task.action is Action.HOOK and (task.uid or set(task.delete_policies) - {BEFORE_CREATION}):
        yield "delete"


async def missing_state_rights(access: Access, home: Home) -> str | None:
    """Why this user cannot sync at all."""
    records = ((CONFIG_MAPS, home.inventory_name), (LEASES, home.key("lock").name))
    for resource, name in records:
        for verb in ("update", "create"):
            if await access.denies(
                verb, resource, home.namespace, name if verb == "update" else ""
            ):
                return (
                    f"forbidden: you may not {verb} {resource.plural} in {home.namespace}, "
                    "where the project's inventory and lock are kept"
                )
    return None
