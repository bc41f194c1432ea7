"""An object that another project has in Git, or may have, is never deleted."""

from __future__ import annotations

from core.model.keys import ObjectKey
from core.observe.values import Ownership
from core.plan.guards.context import Hold
from core.plan.reasons import Cause
from core.plan.values import Entry


def claimed_by_another(key: ObjectKey, ownership: Ownership) -> Hold | None:
    if namesake := ownership.also_listed_by.get(key):
        return Hold(Cause.ALSO_LISTED.of(namesake), Entry.DROPPED)
    if heir := ownership.wanted_by.get(key):
        return Hold(Cause.HANDED_OVER.of(heir))
    return None
