"""Writes one object exactly as planned, or not at all."""

from __future__ import annotations

import asyncio
import time

from core.cluster.client import Client
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.preconditions import (
    CONFLICT_TRIES,
    CREATED_BY_ANOTHER,
    KEEPS_CHANGING,
    only_if_absent,
    only_over,
)
from core.cluster.values import Unreadable
from core.model.deadline import Deadline
from core.model.errors import RunFailed
from core.model.keys import Json, ObjectKey
from core.model.kinds import NAMESPACE, is_terminating, owner_of, uid_of
from core.model.resources import Resource
from core.model.structs import replace
from core.model.text import some_of
from core.observe.dry_run import DryRuns
from core.observe.values import Comparison
from core.plan.compare.api_versions import migrated_entries
from core.plan.compare.comparer import Comparer, same_content
from core.plan.compare.fingerprint import Fingerprint
from core.plan.compare.strays import emptying_patch
from core.plan.desired.objects import DesiredObject
from core.plan.proposal import Proposal
from core.plan.run_mark import apart_from_run_mark, with_run_mark
from core.plan.values import Action, Task
from core.prune.pruner import Pruner
from core.records.inventory import may_take
from core.sync.patience import Patience, patience_after_delete, patience_for
from core.sync.successor import require_successor
from core.sync.waits import Say, Waits

_NEW_KIND_SECONDS = 30.0


def _set(field: str, value: object) -> Json:
    return {"op": "replace", "path": f"/metadata/{field}", "value": value}


class Applier:
    def __init__(
        self, client: Client, proposal: Proposal, live: LiveSet, waits: Waits, pruner: Pruner
    ) -> None:
        self.fingerprints: dict[ObjectKey, str] = {}
        self.new_namespaces: set[str] = set()
        self._client = client
        self._desired = proposal.desired
        self._live = live
        self._comparer = Comparer(
            proposal.desired.inputs.config, proposal.plan.options.remove_surplus
        )
        self._dry_runs = DryRuns(client, self._comparer, proposal.observed.admission)
        self._proofs = proposal.observed.inventory.entries
        self._comparisons = proposal.observed.comparisons
        self._waits = waits
        self._pruner = pruner
        self._discovery = proposal.observed.discovery
        self._discovering = asyncio.Lock()

    async def carry_out(
        self, task: Task, comparison: Comparison, deadline: Deadline, say: Say
    ) -> list[str]:
        """Returns the server's warnings, but for those that the plan showed."""
        desired = self._desired.objects[task.key]
        resource = await self.resource_for(desired, deadline, say)
        if desired.readable is None:
            await self._start_reading(task.key, resource)
        patience = patience_for(comparison.checked)
        if task.action is Action.REPLACE:
            await self._make_room(task, resource, comparison, deadline, say)
            patience = patience_after_delete(deadline, say)
        warnings: list[str] = []
        if created := task.action in (Action.CREATE, Action.REPLACE):
            result = await self.create(desired, resource, patience, warnings)
            body = desired.body
        else:
            body, result = await self._update(desired, resource, comparison, warnings)
            self._waits.health.note_write(comparison.live or result, result)
        self._live.store(task.key, result)
        # A warning keeps the object under dry-run, so that every plan shows it.
        as_new = (created or comparison.accounted_for) and not warnings
        self.fingerprints[task.key] = self._comparer.fingerprint(
            desired, body, result, as_new=as_new
        )
        return [warning for warning in warnings if warning not in comparison.warnings]

    async def update_hook(self, hook: DesiredObject, resource: Resource, run_mark: str) -> Json:
        """A hook that stays in place is changed as any object is, or fields would be left over."""
        return (await self._update(hook, resource, self._comparisons[hook.key], [], run_mark))[1]

    async def require_successor(self, hook: DesiredObject, resource: Resource, live: Json) -> None:
        """Before the object that a hook replaces is deleted."""
        planned = Comparison(live, hook.body, hook.body)
        await require_successor(self._dry_runs, hook, resource, live, planned)

    async def _start_reading(self, key: ObjectKey, resource: Resource) -> None:
        """A kind that is new could not be read while planning. One list serves all its objects."""
        async with self._discovering:
            if key not in self._live.objects:
                alike = [k for k in self._desired.objects if k.group_kind == key.group_kind]
                await self._live.read(dict.fromkeys(alike, resource))

    async def resource_for(self, desired: DesiredObject, deadline: Deadline, say: Say) -> Resource:
        """A kind that an earlier task brought takes a moment to be served."""
        if desired.served is not None:
            return desired.served
        api_version = desired.body["apiVersion"]
        wanted = (*desired.key.group_kind, api_version.rpartition("/")[2])
        deadline = min(deadline, Deadline.after(_NEW_KIND_SECONDS, "the wait for a new kind"))
        reason = f"the server does not serve {desired.key.kind} in {api_version}"
        async with self._discovering:
            pause = 0.0
            while (resource := self._discovery.find(*wanted)) is None:
                if deadline.left <= 0:
                    raise deadline.missed(reason)
                if pause == 0.4:
                    say(f"{reason} yet")
                await asyncio.sleep(pause)
                pause = min(pause * 2 or 0.1, 1.0)
                self._discovery = await discover(self._client.transport)
            return resource

    async def send(
        self, resource: Resource, body: Json, patience: Patience, warnings: list[str] | None = None
    ) -> Json:
        if not resource.namespaced and "namespace" in body["metadata"]:
            metadata = {k: v for k, v in body["metadata"].items() if k != "namespace"}
            body = body | {"metadata": metadata}
        began = time.monotonic()
        while True:
            try:
                return await self._client.apply(resource, body, force=True, warnings=warnings)
            except ApiError as error:
                if not patience.outlasts(error, time.monotonic() - began):
                    raise
            await asyncio.sleep(0.25)

    async def create(
        self,
        desired: DesiredObject,
        resource: Resource,
        patience: Patience,
        warnings: list[str] | None = None,
    ) -> Json:
        key, inventory_ref = desired.key, self._desired.inventory_ref
        if key.group_kind == NAMESPACE:
            self.new_namespaces.add(key.name)
        body = only_if_absent(desired.body)
        for _ in range(CONFLICT_TRIES):
            try:
                return await self.send(resource, body, patience, warnings)
            except ApiError as error:
                if error.status != 409:
                    raise
            live = await self._client.get(resource, key.namespace, key.name)
            if live is None:
                body = only_if_absent(desired.body)
            elif desired.implied:
                return live
            # Ours, when a reply was lost; or what Kubernetes puts in a Namespace that we just made.
            elif owner_of(live) == inventory_ref.id or (
                owner_of(live) is None and key.namespace in self.new_namespaces
            ):
                body = only_over(desired.body, live)
            else:
                raise RunFailed(CREATED_BY_ANOTHER)
        raise RunFailed(KEEPS_CHANGING)

    async def _update(
        self,
        desired: DesiredObject,
        resource: Resource,
        planned: Comparison,
        warnings: list[str],
        run_mark: str | None = None,
    ) -> tuple[Json, Json]:
        assert planned.live is not None
        live, body = planned.live, planned.body
        if (latest := self._live.found(desired.key)) and same_content(live, latest):
            live = latest
        migration: list[Json] | None = None
        for _ in range(CONFLICT_TRIES):
            try:
                if migration:
                    live = await self._patch(resource, live, [_set("managedFields", migration)])
                    planned, migration = replace(planned, live=live), None
                if emptied := emptying_patch(live, body, planned.emptied):
                    live = await self._patch(resource, live, emptied)
                    planned = replace(planned, live=live)
                if handover := self._comparer.handover(desired, live, planned.strays):
                    live = await self._patch(
                        resource, live, [_set("managedFields", handover.entries)]
                    )
                    planned = replace(planned, live=live)
                sent = only_over(with_run_mark(body, run_mark) if run_mark else body, live)
                return body, await self.send(
                    resource, sent, patience_for(planned.checked), warnings
                )
            except ApiError as error:
                if entries := migrated_entries(live, body["apiVersion"], error.unmasked):
                    migration = entries
                    continue
                if error.status not in (404, 409):
                    raise
            migration = None
            live, body = await self._still_as_planned(desired, resource, planned)
        raise RunFailed(KEEPS_CHANGING)

    async def _patch(self, resource: Resource, live: Json, patch: list[Json]) -> Json:
        pinned = _set("resourceVersion", live["metadata"]["resourceVersion"])
        return await self._client.patch(resource, live, [*patch, pinned])

    async def _still_as_planned(
        self, desired: DesiredObject, resource: Resource, planned: Comparison
    ) -> tuple[Json, Json]:
        """The object as it is now, provided that applying does nothing that was not approved."""
        live = await self._client.get(resource, desired.key.namespace, desired.key.name)
        if live is None or uid_of(live) != uid_of(planned.live) or is_terminating(live):
            raise RunFailed("it was deleted after the plan was made; plan again")
        assert planned.live is not None
        if same_content(planned.live, live):
            return live, planned.body
        if owner_of(live) != owner_of(planned.live) and not may_take(
            live, self._desired.inventory_ref.id, self._desired.inputs.config.inventory_policy
        ):
            raise RunFailed("another project took it after the plan was made; plan again")
        last = Fingerprint.parse(self._proofs.get(desired.key, ""))
        now = await self._dry_runs.compare(desired, resource, live, last)
        approved = [(change.path, change.live, change.desired) for change in planned.changes]
        moved = [
            c.path
            for c in apart_from_run_mark(now.changes)
            if not c.stamped and (c.path, c.live, c.desired) not in approved
        ]
        moved += [conflict for conflict in now.conflicts if conflict not in planned.conflicts]
        if moved:
            raise RunFailed(f"it changed after the plan was made ({some_of(moved)}); plan again")
        return live, now.body

    async def _make_room(
        self,
        task: Task,
        resource: Resource,
        planned: Comparison,
        deadline: Deadline,
        say: Say,
    ) -> None:
        desired, uid = self._desired.objects[task.key], uid_of(planned.live)
        for _ in range(CONFLICT_TRIES):
            live = await self._live.look_up(desired.key)
            if isinstance(live, Unreadable):
                raise RunFailed(live.reason)
            if live is not None and not is_terminating(live):
                live, _body = await self._still_as_planned(desired, resource, planned)
                await require_successor(self._dry_runs, desired, resource, live, planned)
                if not await self._pruner.make_room(task, resource, live, "foreground"):
                    continue
            return await self._waits.gone(desired.key, uid, deadline, say)
        raise RunFailed(KEEPS_CHANGING)
