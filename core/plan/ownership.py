"""Whether the inventory policy lets a project take a live object, and whose it is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import owner_of
from core.observe.values import Observed
from core.plan.controllers import controller_of
from core.plan.desired.objects import Desired
from core.plan.reasons import Cause, Reason
from core.plan.values import APPLYING, Action, Options, Takeover, Task
from core.records.inventory import Lineage, may_take

_AGENT_ID = re.compile(r"\d+-\d+")


def name_owner(key: ObjectKey, live: Json, lineages: Mapping[str, Lineage]) -> str | None:
    annotations = annotations_of(live)
    if (owner := owner_of(live)) is not None:
        if (lineage := lineages.get(owner)) and lineage.project:
            place = "/".join(part for part in (lineage.repository_id, lineage.path) if part)
            return f"project {lineage.project}" + (f" ({place})" if place else "")
        whose = "GitLab's agent, inventory" if _AGENT_ID.fullmatch(owner) else "inventory"
        return f'{whose} "{owner}"'
    if controller := controller_of(key, live):
        return controller
    if release := annotations.get("meta.helm.sh/release-name"):
        return f"Helm release {release}"
    return None


def hindrance_to_taking(
    key: ObjectKey, live: Json, desired: Desired, observed: Observed, options: Options
) -> Reason | None:
    ownership, own_id = observed.ownership, desired.inventory_ref.id
    policy = desired.inputs.config.inventory_policy
    if key in ownership.free:
        return None
    if not may_take(live, own_id, policy):
        return _why_not_taken(key, live, observed.other_projects)
    if key in ownership.unseen and not (options.reclaim or options.allow_dangerous):
        return Cause.OWNER_UNSEEN.of()
    if key in ownership.owners and policy != "adopt_all":
        return Cause.NAMESAKE.of(ownership.owners[key])
    return None


def how_taken(key: ObjectKey, observed: Observed) -> Reason | None:
    """For an object that no policy adopts, since its owner has given it up."""
    ownership = observed.ownership
    if key not in ownership.free:
        return None
    owner = ownership.owners.get(key)
    return Cause.HANDED_FROM.of(owner) if owner else Cause.TAKEN_BACK.of()


def takeovers_in(tasks: Iterable[Task], observed: Observed) -> tuple[Takeover, ...]:
    owners, taking = observed.ownership.owners, (*APPLYING, Action.UNCHANGED, Action.HOOK)
    keys = (
        dict.fromkeys(t.key for t in tasks if t.key in owners and t.action in taking)
        if owners
        else ()
    )
    return tuple(Takeover(key, owners[key].inventory_ref) for key in keys)


def _why_not_taken(key: ObjectKey, live: Json, lineages: Mapping[str, Lineage]) -> Reason:
    whose = name_owner(key, live, lineages)
    if (owner := owner_of(live)) is None:
        return Cause.UNOWNED.of(
            f"it belongs to {whose}" if whose else "it exists, and no project owns it"
        )
    if (lineage := lineages.get(owner)) and lineage.continue_as:
        return Cause.OTHER_PROJECT.of(whose, lineage.continue_as)
    return Cause.OTHER_INVENTORY.of(whose, owner)
