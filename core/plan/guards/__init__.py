"""Every reason not to prune. The first guard that objects gives the reason that the user sees."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE
from core.plan.desired.references import USED_KINDS
from core.plan.guards.context import Guard, GuardContext, Hold
from core.plan.guards.dangerous_kind import dangerous_kind
from core.plan.guards.held_back import held_back
from core.plan.guards.in_use import in_use
from core.plan.guards.keep_annotation import keep_annotation
from core.plan.guards.live_hook import live_hook
from core.plan.guards.not_ours import not_ours
from core.plan.guards.occupied_crd import occupied_crd
from core.plan.guards.occupied_namespace import occupied_namespace
from core.plan.guards.state_namespace import state_namespace
from core.plan.guards.still_desired import still_desired
from core.plan.guards.sync_option import sync_option

# These speak for any object; the rest ask whether it is ours to prune.
PROTECTING: tuple[Guard, ...] = (
    keep_annotation,
    held_back,
    state_namespace,
    sync_option,
    in_use,
    occupied_crd,
    occupied_namespace,
    dangerous_kind,
)
GUARDS: tuple[Guard, ...] = (not_ours, still_desired, keep_annotation, live_hook, *PROTECTING[1:])


def first_hold(
    key: ObjectKey, live: Json, context: GuardContext, guards: tuple[Guard, ...] = GUARDS
) -> Hold | None:
    for guard in guards:
        if hold := guard(key, live, context):
            return hold
    return None


def prune_tier(key: ObjectKey) -> int:
    """Users go before what they use, and contents before what holds them."""
    if key.group_kind in (CRD, NAMESPACE):
        return 2 if key.group_kind == CRD else 3
    return 1 if key.group_kind in USED_KINDS else 0
