"""The gate of a sync: the approved plan is checked, and the lock taken, before any write."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable

from msgspec.structs import astuple

from core.approval.grant import Approval
from core.approval.requirements import awaits_signatures
from core.approval.store import FREEZE, read_cluster_freeze, read_freeze
from core.approval.waiting import await_signatures
from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.shared_watch import SharedWatches
from core.concurrency import together
from core.health.reader import HealthReader
from core.model.errors import Refused
from core.model.kinds import version_of
from core.plan.proposal import Proposal
from core.plan.values import Plan
from core.prune.records import delete_records
from core.records.lock import LocalLocks, Lock
from core.records.writing import read_record
from core.sync.by_controller import ControllerSteps
from core.sync.events import Notice
from core.sync.run import Run
from core.sync.run_options import RunOptions
from core.sync.steps import Steps


async def execute(
    run: Run,
    proposal: Proposal,
    approval: Approval,
    client: Client,
    run_options: RunOptions,
    health: HealthReader,
    *,
    replan: Callable[[], Awaitable[Proposal]],
    held_at: str | None,
    local_locks: LocalLocks,
    watches: SharedWatches | None,
    recheck: Callable[[], Awaitable[Proposal]],
    connect: Callable[[str | None], Client],
) -> str:
    """Nothing is written unless the plan, when it is about to run, is the approved one.

    `recheck` plans the approved revision again, wherever Git has moved since.
    """
    inventory_ref = proposal.desired.inventory_ref

    def steps(current: Proposal, writer: Client) -> Steps | ControllerSteps:
        approval.require_covers(current.plan)
        live = LiveSet(client, inventory_ref.object_label)
        live.resume(current.observed.live)
        live.watches = watches
        ending.push_async_callback(live.close)
        if (control := current.observed.control).own:
            home = connect(control.context)
            return ControllerSteps(
                run, writer, current, live, run_options, health, held_at, home, recheck
            )
        return Steps(run, writer, current, live, run_options, health, held_at)

    def notify(text: str) -> None:
        run.emit(Notice(text))

    async def same_plan() -> Plan:
        nonlocal proposal
        proposal = await replan()
        approval.require_same(proposal.plan)
        return proposal.plan

    async with contextlib.AsyncExitStack() as ending:
        if approval.asked or run_options.plan_again:
            proposal = await run.unless_stopped(replan())
        if awaits_signatures(proposal.plan):
            approval.require_same(proposal.plan)
            limit = run_options.limit()
            await run.unless_stopped(
                await_signatures(client, inventory_ref, proposal.plan, same_plan, limit, notify)
            )
        unlocked = steps(proposal, client)
        if unlocked.writes_nothing:
            return await unlocked.only_wait()
        created = await unlocked.create_state_namespace()
        # An object is taken from another project under that one's lock too. All runs take their
        # locks in one order, so that two which swap objects do not wait for each other.
        owners = {inventory_ref, *(each.owner for each in proposal.plan.takeovers)}
        locks = {ref: Lock(client, ref, run.stop_with) for ref in sorted(owners, key=astuple)}

        async def acquire() -> None:
            for ref, lock in locks.items():
                await ending.enter_async_context(local_locks[client.transport.target.server, ref])
                ending.push_async_callback(lock.release)
                await lock.acquire(notify)

        async def fence() -> None:
            for lock in locks.values():
                await lock.fence()

        try:
            await run.unless_stopped(acquire())
        except Refused:
            run.gave_way = run_options.gives_way
            raise
        moved, frozen = await together(
            _records_moved(client, proposal), _newly_frozen(client, proposal)
        )
        if moved and run_options.gives_way:
            run.gave_way = True
            raise Refused("another sync came first")
        # A controller's writes are pinned to no version, so its plan is as fresh as can be.
        is_unpinned = proposal.plan.options.by_controller
        if moved or frozen or is_unpinned or len(locks) > 1 or locks[inventory_ref].waited:
            proposal = await run.unless_stopped(replan())
        locked = steps(proposal, client.fenced(fence))
        message = await locked.perform(created_state_namespace=created)
        if proposal.plan.options.retire:
            await delete_records(client, inventory_ref, locks[inventory_ref])
        return message


async def _records_moved(client: Client, proposal: Proposal) -> bool:
    """Whether another run came between the plan and the lock."""
    inventory_ref, observed = proposal.desired.inventory_ref, proposal.observed
    keys = (inventory_ref.inventory_key, inventory_ref.key("run"), inventory_ref.key("history"))
    then = (observed.inventory.head, observed.run_record, observed.history_record)
    now = await together(*(read_record(client, key) for key in keys))
    return list(map(version_of, now)) != list(map(version_of, then))


async def _newly_frozen(client: Client, proposal: Proposal) -> bool:
    key = proposal.desired.inventory_ref.key(FREEZE)
    try:
        live = await read_record(client, key)
    except ApiError as error:
        if not error.lacks_rights:
            raise
        return False  # the plan has said that it cannot be read
    state = proposal.observed.approval_state
    known = (None, state.freeze, *state.other_freezes)
    return any(each not in known for each in (read_freeze(live), read_cluster_freeze(live)))
