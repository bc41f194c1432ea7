"""Every reason not to prune. The first guard that objects gives the reason that the user sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from core.desired.references import USED_KINDS
from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE
from core.model.neighbours import Listing, NotListed
from core.plan.guards.context import Guard, GuardContext, Hold
from core.plan.guards.dangerous_kind import dangerous_kind
from core.plan.guards.in_use import in_use
from core.plan.guards.keep_annotation import keep_annotation
from core.plan.guards.live_hook import live_hook
from core.plan.guards.not_ours import not_ours
from core.plan.guards.occupied_crd import occupied_crd
from core.plan.guards.occupied_namespace import occupied_namespace
from core.plan.guards.state_namespace import state_namespace
from core.plan.guards.still_desired import still_desired
from core.plan.guards.sync_option import sync_option

GUARDS: tuple[Guard, ...] = (
    not_ours,
    still_desired,
    keep_annotation,
    live_hook,
    state_namespace,
    sync_option,
    in_use,
    occupied_crd,
    occupied_namespace,
    dangerous_kind,
)


def first_hold(key: ObjectKey, live: Json, context: GuardContext) -> Hold | None:
    for guard in GUARDS:
        if hold := guard(key, live, context):
            return hold
    return None


def prune_tier(key: ObjectKey) -> int:
    """Users go before what they use, and contents before what holds them."""
    if key.group_kind in (CRD, NAMESPACE):
        return 2 if key.group_kind == CRD else 3
    return 1 if key.group_kind in USED_KINDS else 0


def find_holds(
    candidates: Mapping[ObjectKey, Json], context: GuardContext
) -> dict[ObjectKey, Hold]:
    """An object counts as going only once it has passed, so a kept one keeps what it needs."""
    going: set[str] = set()
    context = replace(context, pruned_uids=going)
    holds = {}
    missing: set[Listing] = set()
    for key in sorted(candidates, key=prune_tier):
        try:
            if hold := first_hold(key, candidates[key], context):
                holds[key] = hold
            else:
                going.add(candidates[key]["metadata"]["uid"])
        except NotListed as unread:
            missing |= unread.listings
    if missing:
        raise NotListed(missing)
    return holds
