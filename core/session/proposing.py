"""Observes and plans in turn, until the plan has no question left."""

from __future__ import annotations

import asyncio

from core.model.errors import ClusterError
from core.model.structs import replace
from core.observe.comparisons import ShowActivity
from core.observe.observer import Observer
from core.observe.values import Observed, Questions
from core.plan.desired.objects import Desired
from core.plan.memo import Memo
from core.plan.planner import make_plan
from core.plan.proposal import Proposal
from core.plan.values import APPLYING, Options, Plan
from core.records.history import read_history
from core.records.past_syncs import rollback_of

_MOST_PLANNED_ON_THE_LOOP = 1000  # more would hold up a console's keys


async def propose(
    observer: Observer, options: Options, memo: Memo, show: ShowActivity, *, verify: bool = False
) -> Proposal:
    observed = await observer.observe(options, verify=verify, progress=show)
    while True:
        if len(observed.comparisons) > _MOST_PLANNED_ON_THE_LOOP:
            made = await asyncio.to_thread(make_plan, observer.desired, observed, options, memo)
        else:
            made = make_plan(observer.desired, observed, options, memo)
        if not isinstance(made, Questions):
            break
        observed = await observer.answer(observed, made)
    return Proposal(_with_rollback(made, observer.desired, observed), observer.desired, observed)


def _with_rollback(plan: Plan, desired: Desired, observed: Observed) -> Plan:
    if plan.options.prune_only or not any(plan.counts[action] for action in APPLYING):
        return plan
    try:
        history = read_history(observed.history_record)
    except ClusterError:  # a plan needs no history; a run reports that it is damaged
        return plan
    held_at = observed.inventory.lineage.held_at
    rollback = rollback_of(history, plan.revision.commit, desired.content, held_at)
    return replace(plan, rolled_back=rollback) if rollback else plan
