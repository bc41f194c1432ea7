"""Deletes one object, after checking everything once more."""

from __future__ import annotations

import asyncio

from core.cluster.client import Client
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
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
from core.model.live import Unreadable
from core.model.neighbours import Listing, Neighbour, Neighbours, NotListed, Unlistable
from core.model.plan import Task
from core.observe.neighbours import list_neighbours
from core.plan.guards import first_hold
from core.plan.guards.context import GuardContext, Hold
from core.plan.proposal import Proposal
from core.sync.applier import CONFLICT_TRIES, try_delete
from core.sync.run import RunFailed


class Pruner:
    _context: GuardContext

    def __init__(self, client: Client, proposal: Proposal, live: LiveSet) -> None:
        self._client = client
        self._proposal = proposal
        self._desired, self._discovery = proposal.desired, proposal.observed.discovery
        self._live = live
        self._deleted_uids: set[str] = set()
        self._deleted_kinds: set[tuple[str, str]] = set()
        self._listed: dict[Listing, tuple[Neighbour, ...] | Unlistable] = {}
        self._listing = asyncio.Lock()

    async def look_around(self, tasks: list[Task]) -> None:
        """Forgets what the guards saw. Called just before each batch of deletions."""
        discovery = self._discovery
        if any(task.key.group_kind in (CRD, NAMESPACE) for task in tasks):
            discovery = (await discover(self._client.transport)).without(self._deleted_kinds)
        self._listed = {}
        self._context = GuardContext(
            self._desired,
            self._live.snapshot(),
            Neighbours(discovery, self._listed),
            self._proposal.plan.options.allow_dangerous,
            self._proposal.observed.referrers,
            pruned_uids=self._deleted_uids,
        )

    async def _hold_on(self, key: ObjectKey, live: Json) -> Hold | None:
        while True:
            try:
                return first_hold(key, live, self._context)
            except NotListed as unread:
                async with self._listing:
                    missing = unread.listings - self._listed.keys()
                    self._listed.update(await list_neighbours(self._client, missing))

    async def delete(self, task: Task) -> str | None:
        """None once the deletion is under way; else why the object is kept after all."""
        resource = self._desired.resource_of(task.key, self._discovery)
        assert resource is not None
        for _ in range(CONFLICT_TRIES):
            live = await self._read(task.key)
            if live is None:
                return None
            if uid_of(live) != task.uid:
                return "it was created anew after the plan was made"
            if not is_terminating(live):
                if hold := await self._hold_on(task.key, live):
                    return str(hold.reason)
                propagation = self._desired.inputs.config.prune_propagation_policy
                if not await try_delete(self._client, resource, live, propagation):
                    continue
            self._deleted_uids.add(live["metadata"]["uid"])
            if task.key.group_kind == CRD:
                self._deleted_kinds.add((live["spec"]["group"], live["spec"]["names"]["kind"]))
            return None
        raise RunFailed("it keeps changing, so it was not deleted")

    async def release(self, key: ObjectKey) -> None:
        """Takes our marks off an object that stays."""
        resource = self._desired.resource_of(key, self._discovery)
        assert resource is not None
        for _ in range(CONFLICT_TRIES):
            live = await self._read(key)
            if live is None or owner_of(live) != self._desired.home.id:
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
