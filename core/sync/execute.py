"""The gate of a sync: the approved plan is checked, and the lock taken, before any write."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable

from core.approval import Approval, awaits_signatures
from core.cluster.client import Client, together
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.model.errors import Refused
from core.model.events import Notice
from core.model.kinds import version_of
from core.model.pace import Pace
from core.model.resources import CONFIG_MAPS
from core.plan.proposal import Proposal
from core.records.review import FREEZE, read_freeze
from core.sync.health import HealthReader
from core.sync.lock import Lock
from core.sync.run import Run
from core.sync.signatures import await_signatures
from core.sync.steps import Steps
from core.sync.waits import Deadline


async def execute(
    run: Run,
    proposal: Proposal,
    approval: Approval,
    client: Client,
    pace: Pace,
    health: HealthReader,
    *,
    replan: Callable[[], Awaitable[Proposal]],
    held_at: str | None,
) -> str:
    """Nothing is written unless the plan, when it is about to run, is the approved one."""
    home = proposal.desired.home
    lock = Lock(client, home, run.stop_with)

    def steps(current: Proposal, writer: Client) -> Steps:
        approval.require_covers(current.plan)
        live = LiveSet(client, home.object_label)
        live.resume(current.observed.live)
        ending.push_async_callback(live.close)
        return Steps(run, writer, current, live, pace, health, held_at)

    async with contextlib.AsyncExitStack() as ending:
        ending.push_async_callback(lock.release)
        if approval.asked or pace.plan_again:
            proposal = await run.unless_stopped(replan())
        if awaits_signatures(proposal.plan):
            approval.require_same(proposal.plan)
            limit = Deadline.after(pace.timeout, "--timeout")
            proposal = await await_signatures(run, client, proposal, approval, replan, limit)
        unlocked = steps(proposal, client)
        if unlocked.writes_nothing:
            return await unlocked.only_wait()
        created = await unlocked.create_state_namespace()
        try:
            await run.unless_stopped(lock.acquire(lambda text: run.emit(Notice(text))))
        except Refused:
            run.gave_way = pace.gives_way
            raise
        moved, frozen = await together(
            _records_moved(client, proposal), _newly_frozen(client, proposal)
        )
        if moved and pace.gives_way:
            run.gave_way = True
            raise Refused("another sync came first")
        if moved or frozen or lock.waited:
            proposal = await run.unless_stopped(replan())
        locked = steps(proposal, client.fenced(lock.fence))
        return await locked.perform(created_state_namespace=created)


async def _records_moved(client: Client, proposal: Proposal) -> bool:
    """Whether another run came between the plan and the lock."""
    home, observed = proposal.desired.home, proposal.observed
    keys = (home.inventory_key, home.key("run"), home.key("history"))
    then = (observed.inventory.head, observed.run_record, observed.history_record)
    now = await together(*(client.get(CONFIG_MAPS, key.namespace, key.name) for key in keys))
    return list(map(version_of, now)) != list(map(version_of, then))


async def _newly_frozen(client: Client, proposal: Proposal) -> bool:
    key = proposal.desired.home.key(FREEZE)
    try:
        freeze = read_freeze(await client.get(CONFIG_MAPS, key.namespace, key.name))
    except ApiError as error:
        if not error.lacks_rights:
            raise
        return False  # the plan has said that it cannot be read
    return freeze not in (None, proposal.observed.review.freeze)
