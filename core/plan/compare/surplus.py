"""How an object differs from what a first sync of the same manifest would make."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec import Struct

from core.config.values import IgnoreRule
from core.model.keys import Json
from core.plan.compare.diff import Difference, Trail, describe, differences, follow
from core.plan.compare.field_sets import touches, union, without
from core.plan.compare.ignore import is_ignored
from core.plan.compare.managers import Managers, edited_fields
from core.plan.values import Surplus

# What these write, they would write to a new object too.
_KUBERNETES = frozenset(
    {
        *("kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"),
        "clusterrole-aggregation-controller",
    }
)


class Holders(Struct, frozen=True, dict=True):
    """Who holds which field of one object's content."""

    content: Json
    ours: Json
    others: list[Json]  # entries of managedFields
    managers: Managers
    ignored: Collection[IgnoreRule] = ()

    @cached_property
    def unheld(self) -> Json:
        """The content without what others hold: the nearest to "as new" that needs no request."""
        if not self.others:
            return self.content
        theirs = union(entry.get("fieldsV1") or {} for entry in self.others)
        rest: Json = without(self.content, theirs, self.ours)
        return rest | {"metadata": rest.get("metadata", {})}

    @cached_property
    def surplus(self) -> tuple[Surplus, ...]:
        """As far as the managed fields tell."""
        return self.name(differences(self.unheld, self.content)) if self.others else ()

    def holder_of(self, trail: Trail) -> Json | None:
        path = follow(self.content, trail)[0]
        if len(path) < len(trail):
            return None
        found = [e for e in self.others if touches(e.get("fieldsV1") or {}, self.content, path)]
        return max(found, key=lambda entry: entry.get("time", ""), default=None)

    def name(self, found: Iterable[Difference]) -> tuple[Surplus, ...]:
        named = []
        for difference in found:
            if difference.trail[0] == "status" or not _says_something(difference):
                continue
            holder = self.holder_of(difference.trail) or {}
            manager = holder.get("manager")
            derived = manager in _KUBERNETES and holder.get("subresource") != "scale"
            if not (derived or any(manager in r.managed_fields_managers for r in self.ignored)):
                path = follow(self.content, difference.trail)[0]
                by_hand = (
                    manager is not None
                    and self.managers.by_hand(manager)
                    and touches(edited_fields(holder), self.content, path)
                    and not is_ignored(path, self.ignored)
                )
                named.append(Surplus(describe(difference.trail), manager, by_hand))
        return tuple(named)


def _says_something(difference: Difference) -> bool:
    return any(side not in (None, "null", []) for side in difference[1:])
