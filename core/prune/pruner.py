"""Every delete of a sync, be it a prune, a replacement or a hook's, is checked once more here."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from core.cluster.client import Client
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.preconditions import CONFLICT_TRIES
from core.cluster.values import Discovery, LiveObjects, Unreadable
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
from core.model.resources import Resource
from core.model.structs import replace
from core.observe.neighbours import list_neighbours
from core.plan.cascade import Cascade, Owners
from core.plan.guards import first_hold
from core.plan.guards.context import GuardContext
from core.plan.guards.kept_hook import kept_hook
from core.plan.guards.taken_along import taken_along
from core.plan.neighbours import Listing, Neighbour, Neighbours, NotListed, Unlistable
from core.plan.proposal import Proposal
from core.plan.reasons import Cause, Reason
from core.plan.unseen_takes import Remedy
from core.plan.values import DELETING, Action, Task

Answer = TypeVar("Answer")
_Listed = dict[Listing, tuple[Neighbour, ...] | Unlistable]


class _Surroundings(NamedTuple):
    """What the guards saw around some deletes."""

    context: GuardContext
    cascade: Cascade
    listed: _Listed


class Pruner:
    _around_prunes: _Surroundings

    def __init__(self, client: Client, proposal: Proposal, live: LiveSet) -> None:
        self._client = client
        self._proposal = proposal
        self._desired, self._discovery = proposal.desired, proposal.observed.discovery
        self._live = live
        # As in the plan, what a hook will delete counts as going.
        deletes = (t for t in proposal.plan.tasks if t.action in DELETING or t.replaces)
        self._planned = {task.key: task for task in deletes}
        self._deleted_uids: set[str] = set()
        self._deleted_kinds: set[tuple[str, str]] = set()
        self._listed: _Listed = {}
        self._listing = asyncio.Lock()

    def forget_neighbours(self) -> None:
        """Called just before each batch of deletes, which then share their lists."""
        self._listed = {}

    async def look_around(self, prunes: list[Task]) -> None:
        """Called just before each batch of prunes."""
        discovery = self._discovery
        if any(task.key.group_kind in (CRD, NAMESPACE) for task in prunes):
            discovery = await discover(self._client.transport)
        self.forget_neighbours()
        self._around_prunes = await self._look(prunes, discovery, self._live.snapshot())

    async def make_room(self, task: Task, resource: Resource, live: Json, propagation: str) -> bool:
        """Deletes what a replacement or a hook has read. False if it has moved since.

        Raises RunFailed if a guard objects.
        """
        task, now = replace(task, uid=uid_of(live)), {**self._live.objects, task.key: live}
        around = await self._look([task], self._discovery, LiveObjects(now))
        is_hook = task.action is Action.HOOK
        hold = kept_hook(task.key, live, around.context) if is_hook else None
        # No plan can list what was made for a hook that did not exist then.
        is_new = uid_of(self._proposal.observed.live.found(task.key)) != task.uid
        since = live["metadata"]["creationTimestamp"] if is_new else None
        if reason := hold.reason if hold else await self._hold_on_takes(task, around, since):
            raise RunFailed(f"it was not deleted: {reason}")
        if deleted := await self._try_delete(task, resource, live, propagation, around):
            self._note_deleted(task, around)
        return deleted

    async def _look(
        self, tasks: list[Task], discovery: Discovery, live: LiveObjects
    ) -> _Surroundings:
        listed = self._listed
        context = GuardContext(
            self._desired,
            live,
            Neighbours(discovery.without(self._deleted_kinds), listed),
            self._proposal.plan.options.allow_dangerous,
            self._proposal.observed.referrers,
            retiring=self._proposal.plan.options.retire,
        )
        owners = await self._answered(lambda: Owners(tasks, context), listed)
        going = self._planned | {task.key: task for task in tasks}
        cascade = owners.cascade(going.values(), self._deleted_uids)
        return _Surroundings(replace(context, pruned_uids=cascade.going), cascade, listed)

    async def _hold_on_takes(
        self, task: Task, around: _Surroundings, made_since: str | None = None
    ) -> Reason | None:
        """Why a delete must not happen after all, for what it would now take along."""
        context, cascade, listed = around
        reason = await self._answered(lambda: taken_along(task.key, cascade, context), listed)
        for taken in cascade.takes[task.key]:
            is_new = made_since and cascade.neighbours[taken.uid].created >= made_since
            if not (reason or taken.derived or taken in task.takes or is_new):
                reason = replace(Cause.UNAPPROVED.of(), taken=str(taken.key))
        return reason

    async def _try_delete(
        self, task: Task, resource: Resource, live: Json, propagation: str, around: _Surroundings
    ) -> bool:
        """False when the object moved since it was read, so that it must be looked at again."""
        _, remedy = around.cascade.unseen.get(task.key, (None, None))
        orphans = task.orphans or remedy is Remedy.ORPHAN
        try:
            await self._client.delete(resource, live, "orphan" if orphans else propagation)
        except ApiError as error:
            if error.status != 409:
                raise
            return False
        return True

    def _note_deleted(self, task: Task, around: _Surroundings) -> None:
        self._planned.pop(task.key, None)
        self._deleted_uids.update(taken.uid for taken in around.cascade.takes[task.key])
        if task.uid and not task.orphans:
            self._deleted_uids.add(task.uid)

    async def _answered(self, question: Callable[[], Answer], listed: _Listed) -> Answer:
        while True:
            try:
                return question()
            except NotListed as unread:
                async with self._listing:
                    missing = unread.listings - listed.keys()
                    listed.update(await list_neighbours(self._client, missing))

    async def delete(self, task: Task) -> str | None:
        """None once the deletion is under way; else why the object is kept after all."""
        kept = await self._delete(task)
        if kept is None:
            self._note_deleted(task, self._around_prunes)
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
                around = self._around_prunes
                guards = partial(first_hold, task.key, live, around.context)
                hold = await self._answered(guards, around.listed)
                if reason := hold.reason if hold else await self._hold_on_takes(task, around):
                    return str(reason)
                propagation = self._desired.inputs.config.prune_propagation_policy
                if not await self._try_delete(task, resource, live, propagation, around):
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
