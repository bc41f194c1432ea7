"""Values that the server derived from a field, and keeps after Git changed or dropped that field.

It restores `serviceAccountName` from the mirror `serviceAccount`, and keeps the pull policy that
it chose for an earlier tag. Only what this very change outdates is removed: any other field with
no manager may have come from admission at the object's creation, so it is named and left.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from typing import Any

from core.model.keys import Json
from core.plan.compare.diff import Difference, Trail, differences, follow
from core.plan.compare.field_sets import touches, union
from core.plan.compare.strays import field_set_of
from core.plan.compare.surplus import Holders


def remove_leftovers(
    live: Json, body: Json, after: Holders, dropped: Json, found: list[Difference]
) -> tuple[Json, Json]:
    """The set of fields to remove, and the content then.

    `found` goes from a new object to `after`; `dropped` is the set of fields that left Git.
    """
    by_parent: dict[Trail, list[Difference]] = defaultdict(list)
    for difference in found:
        if isinstance(difference.trail[-1], str) and not after.holder_of(difference.trail):
            by_parent[difference.trail[:-1]].append(difference)
    removed, content = [], after.content
    for parent, siblings in by_parent.items():
        left = [each.after for each in siblings if _owns(dropped, live, each.trail)]
        overruled = any(_owns(after.ours, after.content, each.trail) for each in siblings)
        changes = differences(follow(live, parent)[1], follow(after.content, parent)[1])
        if parent in ((), ("metadata",)) or not (
            left or overruled or any(len(change.trail) == 1 for change in changes)
        ):
            continue
        outdated = [each for each in siblings if each.before is not None or each.after in left]
        places = (follow(live, each.trail) for each in outdated)
        sets = [field_set_of(live, body, path) for path, value in places if value is not None]
        if any(sets):
            removed += sets
            for each in outdated:
                content = with_value(content, each.trail, each.before)
    return union(removed), content


def _owns(fields: Json, value: Json, trail: Trail) -> bool:
    path, found = follow(value, trail)
    return found is not None and touches(fields, value, path)


def with_value(body: Json, trail: Trail, value: Any) -> Json:
    """A copy with this value in a map's field, or without the field."""
    changed = copy.deepcopy(body)
    parent = follow(changed, trail[:-1])[1]
    if isinstance(parent, dict):
        parent.pop(trail[-1], None)
        if value is not None:
            parent[trail[-1]] = value
    return changed
