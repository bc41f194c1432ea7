"""What a guard is given, and what it may answer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from msgspec import Struct, field

from core.cluster.values import LiveObjects
from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of
from core.plan.desired.objects import Desired
from core.plan.desired.references import needs
from core.plan.neighbours import Neighbours
from core.plan.reasons import Reason
from core.plan.values import Entry


class Hold(Struct, frozen=True):
    reason: Reason
    entry: Entry = Entry.STAYS


class GuardContext(Struct, frozen=True, eq=False, dict=True):
    desired: Desired
    live: LiveObjects
    neighbours: Neighbours
    allow_dangerous: bool = False
    # From a kustomize inventory: the live objects that were recorded as referring to each key.
    referrers: Mapping[ObjectKey, list[Json]] = field(default_factory=dict)
    # The live objects that the run will have changed or deleted by then, by UID.
    rewritten_uids: Collection[str] = ()
    pruned_uids: Collection[str] = ()  # with all that goes with them
    retiring: bool = False

    @cached_property
    def desired_uids(self) -> set[str]:
        return {uid for key in self.desired.objects if (uid := uid_of(self.live.found(key)))}

    @cached_property
    def needed_in_git(self) -> dict[ObjectKey, ObjectKey]:
        """Each object that a desired one needs, with one of its users."""
        return {need: key for key, body in self.desired.bodies.items() for need in needs(body)}


# A guard raises NotListed for what it cannot answer yet.
Guard = Callable[[ObjectKey, Json, GuardContext], Hold | None]
