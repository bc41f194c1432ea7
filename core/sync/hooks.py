"""Runs hooks. A hook is known by the UID that this run created; an earlier one never counts."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from core.build.directives import ON_FAILURE, ON_SUCCESS
from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.preconditions import (
    CONFLICT_TRIES,
    CREATED_BY_ANOTHER,
    KEEPS_CHANGING,
    only_if_absent,
)
from core.health.reader import HealthReader
from core.model.deadline import Deadline
from core.model.errors import RunFailed
from core.model.keys import Json, ObjectKey
from core.model.kinds import (
    DANGEROUS,
    JOB,
    POD,
    finalizers_of,
    is_terminating,
    owner_of,
    uid_of,
    was_run_as_hook,
)
from core.model.resources import Resource
from core.plan.desired.normalise import named
from core.plan.desired.objects import Desired, DesiredObject
from core.plan.run_mark import is_from_the_same_run, run_mark, with_run_mark
from core.plan.values import Task
from core.prune.pruner import Pruner
from core.records.run_record import HookRecord, hook_slot
from core.secrets.tagged_fields import secret_fields
from core.sync.applier import Applier
from core.sync.hook_attempt import HookAttempt
from core.sync.patience import patience_after_delete, patience_for
from core.sync.progress_writer import ProgressWriter
from core.sync.waits import Say


class Hooks:
    def __init__(
        self,
        client: Client,
        desired: Desired,
        progress: ProgressWriter,
        applier: Applier,
        pruner: Pruner,
        health: HealthReader,
    ) -> None:
        self._client = client
        self._desired = desired
        self._progress = progress
        self._applier = applier
        self._pruner = pruner
        self._health = health
        self._ran: list[tuple[Task, Resource, HookRecord]] = []

    async def start(self, task: Task, deadline: Deadline, say: Say) -> tuple[Resource, HookRecord]:
        desired = self._desired.objects[task.key].in_phase(task.phase)
        resource = await self._applier.resource_for(desired, deadline, say)
        records, slot = self._progress.record.hooks, hook_slot(task.phase, task.key)
        if slot not in records:
            metadata = (await self._create(task, desired, resource, deadline, say))["metadata"]
            records[slot] = HookRecord(
                metadata["name"], metadata["uid"], metadata["resourceVersion"]
            )
        self._ran.append((task, resource, records[slot]))
        await self._progress.save()
        return resource, records[slot]

    async def finish(
        self,
        task: Task,
        resource: Resource,
        record: HookRecord,
        deadline: Deadline,
        say: Say,
        output: Callable[[str], None],
    ) -> None:
        attempt = HookAttempt(
            self._client, resource, task.key.namespace, record, self._health, output
        )
        if not task.in_turn or task.key.group_kind in (JOB, POD):  # Helm awaits no other kind
            await attempt.await_result(deadline, say)
        record.succeeded = True
        await self._progress.save()

    async def tidy(self, *, succeeded: bool, notify: Say, only_helms: bool = False) -> None:
        """As in Argo CD, the whole sync's result decides. For a chart's hook, its own does."""

        def is_due(task: Task, record: HookRecord) -> bool:
            directives = self._desired.objects[task.key].in_phase(task.phase).directives
            policy = ON_SUCCESS if (record.succeeded if task.in_turn else succeeded) else ON_FAILURE
            return policy in directives.delete_policies and task.key.group_kind not in DANGEROUS

        async def delete(ran: tuple[Task, Resource, HookRecord]) -> None:
            task, resource, record = ran
            try:
                await self._delete(task, resource, record.name, record.uid, "background")
            except (ApiError, RunFailed) as error:
                notify(f"hook {task.key} stays: {error}")

        ended = [ran for ran in self._ran if ran[0].in_turn or not only_helms]
        self._ran = [ran for ran in self._ran if only_helms and not ran[0].in_turn]
        self._pruner.forget_neighbours()
        await for_each([ran for ran in ended if is_due(ran[0], ran[2])], delete)

    async def _create(
        self, task: Task, desired: DesiredObject, resource: Resource, deadline: Deadline, say: Say
    ) -> Json:
        run = self._progress.record
        # No inventory lists a hook, so its own mark says which of its fields are secret.
        mark = run_mark(run.id, task.phase, secret_fields(desired.body, self._desired.redactor))
        name = task.key.name
        if desired.is_generated:
            suffix = f"{(run.commit or 'files')[:7]}-{task.phase.lower()}-{run.id}"
            name = f"{name[: 63 - len(suffix)]}{suffix}"
        body = with_run_mark(named(desired.body, name), mark)
        patience = patience_for(task.server_checked)
        for _ in range(CONFLICT_TRIES):
            live = await self._client.get(resource, task.key.namespace, name)
            if live is not None and is_from_the_same_run(live, mark):
                return live  # the reply was lost, or the run was killed before it took note
            if (
                live is not None
                and uid_of(live) != task.uid
                and owner_of(live) != self._desired.inventory_ref.id
            ):
                raise RunFailed(CREATED_BY_ANOTHER)
            if live is not None and (desired.is_recreated_each_run or is_terminating(live)):
                if not (is_terminating(live) or (desired.runs_once and was_run_as_hook(live))):
                    await self._applier.require_successor(desired, resource, live)
                await self._remove_earlier(task, resource, live, deadline, say)
                live, patience = None, patience_after_delete(deadline, say)
            elif live is not None and task.changes and uid_of(live) == task.uid:
                return await self._applier.update_hook(desired, resource, mark)
            try:
                sent = only_if_absent(body) if live is None else body
                return await self._applier.send(resource, sent, patience)
            except ApiError as error:
                if error.status != 409:
                    raise
        raise RunFailed(KEEPS_CHANGING)

    async def _remove_earlier(
        self, task: Task, resource: Resource, live: Json, deadline: Deadline, say: Say
    ) -> None:
        key, uid, pause = ObjectKey.of(live), live["metadata"]["uid"], 0.02
        await self._delete(task, resource, key.name, uid, "foreground")
        while now := await self._client.get(resource, key.namespace, key.name):
            if uid_of(now) != uid:
                return
            reason = f"the one from an earlier run is terminating{finalizers_of(now)}"
            if deadline.left <= 0:
                raise deadline.missed(reason)
            if pause > 0.3:
                say(reason)
            await asyncio.sleep(pause := min(pause * 2, 1.0))

    async def _delete(
        self, task: Task, resource: Resource, name: str, uid: str, propagation: str
    ) -> None:
        for _ in range(CONFLICT_TRIES):
            live = await self._client.get(resource, task.key.namespace, name)
            if live is None or uid_of(live) != uid or is_terminating(live):
                return
            if await self._pruner.make_room(task, resource, live, propagation):
                return
        raise RunFailed("it keeps changing, so it was not deleted")
