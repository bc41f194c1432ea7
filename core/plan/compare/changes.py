"""Differences as a user sees them: named, attributed, and with Secret values masked."""

from __future__ import annotations

from typing import Any

from core.model.keys import Json
from core.plan.compare.allocations import with_open_allocations
from core.plan.compare.diff import Trail, describe, differences, follow
from core.plan.compare.managers import Managers
from core.plan.values import Change
from core.secrets.fields import MASK, is_secret, masked


def list_changes(
    before: Json, after: Json, manifest: Json, managers: Managers | None = None
) -> tuple[Change, ...]:
    """Real values are compared; masking comes after."""
    after = with_open_allocations(after, manifest, before)
    hidden = (masked(before), masked(after)) if is_secret(after) else None
    changes = []
    for trail, old, new in differences(before, after):
        owner = None
        if managers is not None and old is not None:
            owner = managers.owner_of(follow(managers.live, trail)[0])
        if hidden is not None:
            old, new = _hide(old, trail, hidden), _hide(new, trail, hidden)
        written = trail
        if hidden and trail[0] == "data" and follow(manifest, ("stringData", *trail[1:]))[1]:
            written = ("stringData", *trail[1:])
        position = follow(manifest, written)[0]
        in_git = new is not None and len(position) == len(written)
        changes.append(Change(describe(trail), old, new, None, owner, position, in_git=in_git))
    return tuple(changes)


def _hide(value: Any, trail: Trail, hidden: tuple[Json, Json]) -> Any:
    on_the_way = (follow(side, trail[: n + 1])[1] for side in hidden for n in range(len(trail)))
    secret = trail[0] in ("data", "stringData") or MASK in on_the_way
    return MASK if secret and value is not None else value
