"""A plan with what it was made from, which a run needs."""

from __future__ import annotations

from dataclasses import dataclass, field

from core.desired.objects import Desired
from core.model.observed import Observed
from core.model.plan import Plan


@dataclass(frozen=True, eq=False)
class Proposal:
    """Only `plan` may be shown: the rest holds Secret values."""

    plan: Plan
    desired: Desired = field(repr=False)
    observed: Observed = field(repr=False)
