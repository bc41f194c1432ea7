"""What a prune guard is given, and what it may answer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from core.desired.references import needs
from core.model.keys import Json, ObjectKey
from core.observe.neighbours import Survey


class Entry(Enum):
    """What becomes of a kept object's inventory entry."""

    STAYS = auto()  # a later sync may prune it
    DROPPED = auto()  # it is not ours, and is not touched
    RELEASED = auto()  # it loses our marks too


@dataclass(frozen=True)
class Hold:
    reason: str
    entry: Entry = Entry.STAYS
    unlocked_by: str | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    inventory_id: str
    state_namespace: str
    allow_dangerous: bool
    desired: Mapping[ObjectKey, Json]
    desired_uids: Collection[str]
    # The live objects that the run will have changed or deleted by then, by UID.
    rewritten_uids: Collection[str]
    pruned_uids: Collection[str]
    # From a kustomize inventory: the live objects that were recorded as referring to each key.
    referrers: Mapping[ObjectKey, list[Json]]
    survey: Survey

    @cached_property
    def needed_in_git(self) -> dict[ObjectKey, ObjectKey]:
        """Each object that a desired one needs, with one of its users."""
        return {need: key for key, body in self.desired.items() for need in needs(body)}


Guard = Callable[[ObjectKey, Json, Scene], Awaitable[Hold | None]]
