"""Observes and plans in turn, until the plan has no question left."""

from __future__ import annotations

from core.model.observed import Questions
from core.model.plan import Options
from core.observe.comparisons import ShowActivity
from core.observe.observer import Observer
from core.plan.planner import Memo, make_plan
from core.plan.proposal import Proposal


async def propose(
    observer: Observer, options: Options, memo: Memo, show: ShowActivity, *, verify: bool = False
) -> Proposal:
    observed = await observer.observe(options, verify=verify, progress=show)
    while isinstance(made := make_plan(observer.desired, observed, options, memo), Questions):
        observed = await observer.answer(observed, made)
    return Proposal(made, observer.desired, observed)
