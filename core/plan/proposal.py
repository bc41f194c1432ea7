"""A plan with what it was made from, which a run needs."""

from __future__ import annotations

from functools import cached_property

from msgspec import Struct

from core.model.kinds import CRD
from core.model.resources import CONFIG_MAPS, SECRETS
from core.model.structs import Hidden, RedactedRepr
from core.observe.values import Observed
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.desired.objects import Desired
from core.plan.values import APPLYING, Action, Plan

# The server refuses an object that names one of these before it exists.
_NEEDED_FIRST = (
    "Namespace",
    "ServiceAccount",
    "PriorityClass",
    "RuntimeClass",
    "Service",
    "Role",
    "ClusterRole",
)


class Proposal(RedactedRepr, Struct, frozen=True, eq=False, dict=True, weakref=True):
    """Only `plan` may be shown: the rest holds Secret values."""

    plan: Plan
    desired: Hidden[Desired]
    observed: Hidden[Observed]

    @property
    def is_settled(self) -> bool:
        """In sync, in a way that depends on no other project, and on nobody's rights."""
        plan = self.plan
        return plan.in_sync and not (plan.dangers or plan.obstacles or self.observed.leaving)

    @cached_property
    def for_dependants(self) -> FromDependencies:
        """What a project that depends on this one can count on."""
        tasks = [task for task in self.plan.tasks if task.action in APPLYING]
        return FromDependencies(
            {t.key: self.desired.objects[t.key].body for t in tasks if t.key.group_kind == CRD},
            frozenset(
                t.key for t in tasks if t.action is Action.CREATE and t.key.kind in _NEEDED_FIRST
            ),
            {
                resource.path(t.key.namespace, t.key.name): self.desired.objects[t.key].body
                for t in tasks
                for resource in (CONFIG_MAPS, SECRETS)
                if t.key.group_kind == ("", resource.kind)
            },
        )
