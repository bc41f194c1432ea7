"""The gate of a sync: the approved plan is checked, and the lock taken, before any write."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from core.cluster.client import together
from core.model.errors import Refused
from core.model.events import Notice
from core.model.kinds import version_of
from core.model.plan import Plan
from core.model.resources import CONFIG_MAPS
from core.plan.digest import what_moved
from core.plan.planner import Proposal
from core.sync.health import HealthReader
from core.sync.lock import Lock
from core.sync.run import Run
from core.sync.steps import Pace, Phases


async def run_sync(
    run: Run,
    approved: Proposal,
    pace: Pace,
    health: HealthReader,
    *,
    replan: Callable[[], Awaitable[Proposal]],
    just_planned: bool,
    held_at: str | None,
) -> str:
    """Nothing is written unless the plan, when it is about to run, is the approved one."""
    require_runnable(approved.plan)
    proposal = approved
    if not just_planned:
        proposal = _same_plan(approved, await run.unless_stopped(replan()))
    seen = proposal.observation
    lock = Lock(seen.client, seen.home, run.stop_with)
    try:
        phases = Phases(run, seen.client, proposal, pace, health, held_at)
        if phases.writes_nothing:
            return await phases.only_wait()
        created = await phases.create_state_namespace()
        await run.unless_stopped(lock.acquire(lambda text: run.emit(Notice(text))))
        if lock.waited or await _records_moved(proposal):
            proposal = _same_plan(approved, await run.unless_stopped(replan()))
        phases = Phases(run, seen.client.fenced(lock.fence), proposal, pace, health, held_at)
        return await phases.perform(created_state_namespace=created)
    finally:
        await together(lock.release(), proposal.observation.close())


def require_runnable(plan: Plan) -> None:
    if plan.refusals:
        shown = plan.refusals[:10]
        more = [f"and {len(plan.refusals) - 10} more"] if plan.refusals[10:] else []
        raise Refused("\n".join((*shown, *more)))


def _same_plan(approved: Proposal, fresh: Proposal) -> Proposal:
    if moved := what_moved(approved.plan.digest, fresh.plan.digest):
        raise Refused(f"the plan is no longer the approved one: {moved}")
    if set(fresh.plan.dangers) - set(approved.plan.dangers):
        raise Refused(f"the plan is no longer the approved one: {fresh.plan.dangers[-1]}")
    require_runnable(fresh.plan)
    return fresh


async def _records_moved(proposal: Proposal) -> bool:
    """Whether another run came between the plan and the lock."""
    seen = proposal.observation
    keys = (seen.home.inventory_key, seen.home.key("run"), seen.home.key("history"))
    now = await together(*(seen.client.get(CONFIG_MAPS, key.namespace, key.name) for key in keys))
    return any(
        version_of(new) != version_of(seen.record(k)) for k, new in zip(keys, now, strict=True)
    )
