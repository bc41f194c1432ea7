"""Deletes one object, after checking everything once more."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from core.cluster.client import Client
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.preconditions import CONFLICT_TRIES, try_delete
from core.cluster.values import Unreadable
from core.model.errors import RunFailed
from core.model.keys import Json, ObjectKey
from core.model.kinds import (
    CRD,
    NAMESPACE,
    OWNER_ANNOTATION,
    PROJECT_LABEL,
    is_terminating,
    owner_of,
    uid_of,
)
from core.model.structs import replace
from core.observe.neighbours import list_neighbours
from core.plan.cascade import Cascade, Owners
from core.plan.guards import first_hold
from core.plan.guards.context import GuardContext
from core.plan.guards.taken_along import taken_along
from core.plan.neighbours import Listing, Neighbour, Neighbours, NotListed, Unlistable
from core.plan.proposal import Proposal
from core.plan.reasons import Cause, Reason
from core.plan.values import DELETING, Task

Answer = TypeVar("Answer")


class Pruner:
    _context: GuardContext
    _cascade: Cascade

    def __init__(self, client: Client, proposal: Proposal, live: LiveSet) -> None:
        self._client = client
        self._proposal = proposal
        self._desired, self._discovery = proposal.desired, proposal.observed.discovery
        self._live = live
        self._planned = {task.key: task for task in proposal.plan.tasks if task.action in DELETING}
        self._deleted_uids: set[str] = set()
        self._deleted_kinds: set[tuple[str, str]] = set()
        self._listed: dict[Listing, tuple[Neighbour, ...] | Unlistable] = {}
        self._listing = asyncio.Lock()

    async def look_around(self, tasks: list[Task]) -> None:
        """Forgets what the guards saw. Called just before each batch of deletions."""
        discovery = self._discovery
        if any(task.key.group_kind in (CRD, NAMESPACE) for task in tasks):
            discovery = await discover(self._client.transport)
        self._listed = {}
        context = GuardContext(
            self._desired,
            self._live.snapshot(),
            Neighbours(discovery.without(self._deleted_kinds), self._listed),
            self._proposal.plan.options.allow_dangerous,
            self._proposal.observed.referrers,
        )
        owners = await self._answered(lambda: Owners(tasks, context))
        self._cascade = owners.cascade(self._planned.values(), self._deleted_uids)
        self._context = replace(context, pruned_uids=self._cascade.going)

    async def hold_on_takes(self, task: Task) -> Reason | None:
        """Why a delete must not happen after all, for what it would now take along."""
        reason = await self._answered(lambda: taken_along(task.key, self._cascade, self._context))
        for taken in self._cascade.takes[task.key]:
            if not (reason or taken.derived or taken in task.takes):
                reason = replace(Cause.UNAPPROVED.of(), taken=str(taken.key))
        return reason

    def note_deleted(self, task: Task) -> None:
        self._planned.pop(task.key, None)
        self._deleted_uids.update(taken.uid for taken in self._cascade.takes[task.key])
        if task.uid and not task.orphans:
            self._deleted_uids.add(task.uid)

    async def _answered(self, question: Callable[[], Answer]) -> Answer:
        while True:
            try:
                return question()
            except NotListed as unread:
                async with self._listing:
                    missing = unread.listings - self._listed.keys()
                    self._listed.update(await list_neighbours(self._client, missing))

    async def delete(self, task: Task) -> str | None:
        """None once the deletion is under way; else why the object is kept after all."""
        kept = await self._delete(task)
        if kept is None:
            self.note_deleted(task)
        else:
            del self._planned[task.key]
        return kept

    async def _delete(self, task: Task) -> str | None:
        resource = self._desired.resource_of(task.key, self._discovery)
        assert resource is not None
        for _ in range(CONFLICT_TRIES):
            live = await self._read(task.key)
            if live is None:
                return None
            if uid_of(live) != task.uid:
                return "it was created anew after the plan was made"
            if not is_terminating(live):
                hold = await self._answered(partial(first_hold, task.key, live, self._context))
                if reason := hold.reason if hold else await self.hold_on_takes(task):
                    return str(reason)
                propagation = self._desired.inputs.config.prune_propagation_policy
                if not await try_delete(self._client, resource, live, propagation):
                    continue
            if task.key.group_kind == CRD:
                self._deleted_kinds.add((live["spec"]["group"], live["spec"]["names"]["kind"]))
            return None
        raise RunFailed("it keeps changing, so it was not deleted")

    async def disown(self, key: ObjectKey) -> None:
        """Takes our marks off an object that stays."""
        resource = self._desired.resource_of(key, self._discovery)
        assert resource is not None
        for _ in range(CONFLICT_TRIES):
            live = await self._read(key)
            if live is None or owner_of(live) != self._desired.inventory_ref.id:
                return
            unmarked = {
                "resourceVersion": live["metadata"]["resourceVersion"],
                "annotations": {OWNER_ANNOTATION: None},
                "labels": {PROJECT_LABEL: None},
            }
            try:
                await self._client.patch(resource, live, {"metadata": unmarked})
                return
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
        raise RunFailed(f"{key} keeps changing, so it was not released")

    async def _read(self, key: ObjectKey) -> Json | None:
        live = await self._live.look_up(key)
        if isinstance(live, Unreadable):
            raise RunFailed(live.reason)
        return live
