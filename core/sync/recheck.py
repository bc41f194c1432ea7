"""Reads health again, since what was healthy in its own wave may have failed by now."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from functools import partial

from core.cluster.client import Client, for_each
from core.cluster.live import LiveSet
from core.cluster.values import Live, Unreadable
from core.health.rules import can_turn_unhealthy
from core.model.deadline import Deadline
from core.model.errors import RunFailed
from core.model.keys import ObjectKey
from core.plan.values import Action, Phase, Task
from core.sync.events import TaskProgress, TaskState
from core.sync.waves import Tools


async def recheck_health(client: Client, tools: Tools, deadline: Deadline) -> None:
    """Returns once one look finds every object of the Sync phase healthy."""
    objects = tools.proposal.desired.objects
    tasks = {
        task.key: task
        for task in tools.proposal.plan.tasks
        if task.phase is Phase.SYNC and task.action is not Action.HOOK
        if objects[task.key].directives.awaited and can_turn_unhealthy(objects[task.key].body)
    }
    while True:
        found = await _read_again(client, tools, tasks)
        health = await for_each(found.values(), tools.waits.health.earned)
        unwell = [key for key, own in zip(found, health, strict=True) if not own.settled]
        if not unwell:
            return
        for key in unwell:
            if not isinstance(live := found[key], Unreadable):
                await _await_health(tools, tasks[key], deadline)
            elif deadline.left <= 0:
                raise deadline.missed(f"{key}: {live.reason}")
        await asyncio.sleep(1.0 if any(isinstance(found[k], Unreadable) for k in unwell) else 0)


async def _read_again(
    client: Client, tools: Tools, tasks: Mapping[ObjectKey, Task]
) -> dict[ObjectKey, Live]:
    fresh = LiveSet(client, tools.proposal.desired.inventory_ref.object_label)
    places = tools.live.snapshot().positions
    await fresh.read(
        {key: place.resource for place in places for key in place.keys if key in tasks}
    )
    for key, live in fresh.objects.items():
        if not isinstance(live, Unreadable):
            tools.live.store(key, live)
    return fresh.objects


async def _await_health(tools: Tools, task: Task, deadline: Deadline) -> None:
    def report(state: TaskState, message: str) -> None:
        tools.run.emit(TaskProgress(task.step, task.key, state, message))

    try:
        message = await tools.waits.healthy(task.key, deadline, partial(report, TaskState.WAITING))
    except RunFailed as error:
        report(TaskState.FAILED, str(error))
        raise RunFailed(f"{task.key}: {error}") from None
    report(TaskState.DONE, message or "healthy again")
