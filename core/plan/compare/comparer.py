"""Compares an object in Git with the live one, given what an apply would leave."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from core.config.values import ProjectConfig
from core.model.keys import Json, dig
from core.model.kinds import FIELD_MANAGER, is_custom
from core.model.structs import replace
from core.observe.values import Comparison
from core.plan.compare.changes import list_changes
from core.plan.compare.diff import same
from core.plan.compare.empty_values import without_dropped
from core.plan.compare.field_sets import union
from core.plan.compare.filled import leave_filled
from core.plan.compare.fingerprint import Fingerprint, atomic_hashes, own_hash, whole_hash
from core.plan.compare.ignore import respect_ignored, rules_for, without_ignored
from core.plan.compare.local_merge import local_merge
from core.plan.compare.managers import Handover, Managers, entries_of, our_fields
from core.plan.compare.surplus import Holders
from core.plan.desired.normalise import without_bookkeeping
from core.plan.desired.objects import DesiredObject
from core.plan.values import Surplus


class Payload(NamedTuple):
    body: Json  # what to send
    meant: Json  # the same, with the fields that are left to a controller
    retaken: Collection[str] = ()  # lists that a controller holds, and that Git changed
    surplus: tuple[Surplus, ...] = ()  # what is sent, though Git does not set it


class Comparer(Struct, frozen=True):
    config: ProjectConfig
    remove_surplus: bool = False

    def managers(self, live: Json) -> Managers:
        return Managers(live, self.config.hand_edit_managers)

    def handover(
        self, desired: DesiredObject, live: Json, strays: Json | None = None
    ) -> Handover | None:
        absorb = "Replace=true" in desired.directives.options
        strays = union((strays or {}, self._to_remove(desired, live)))
        return self.managers(live).handover(absorb_hand_edits=absorb, strays=strays)

    def _to_remove(self, desired: DesiredObject, live: Json) -> Json:
        if not self.remove_surplus:
            return {}
        added = self.managers(live).added_by_hand()
        rules = tuple(rules_for(desired.key, self.config.ignore_differences))
        return without_ignored(added, live, rules)

    def payload(self, desired: DesiredObject, live: Json | None, last: Fingerprint) -> Payload:
        meant = desired.body
        if live is None:
            return Payload(meant, meant)
        if self.config.ignore_differences:
            rules = rules_for(desired.key, self.config.ignore_differences)
            if (release := desired.manifest.release) and release.is_changed:
                rules = (rule for rule in rules if not rule.drift_only)
            meant = respect_ignored(meant, live, rules, last)
        surplus: tuple[Surplus, ...] = ()
        if desired.autoscaled and "replicas" not in meant["spec"] and self._sets_replicas(live):
            # Dropped from the apply, the count would fall to 1 before the autoscaler acts.
            meant = meant | {"spec": meant["spec"] | {"replicas": live["spec"]["replicas"]}}
            surplus = (Surplus("spec.replicas", FIELD_MANAGER),)
        body, retaken = leave_filled(meant, self.managers(live), last)
        if is_custom(desired.key):
            body, meant = (
                without_dropped(each, self.managers(live), last.had_empty) for each in (body, meant)
            )
        return Payload(body, meant, retaken, surplus)

    def _sets_replicas(self, live: Json) -> bool:
        sets = (entry.get("fieldsV1") for entry in self.managers(live).previous_deployers())
        return any(dig(each, "f:spec", "f:replicas") == {} for each in (our_fields(live), *sets))

    def holders(
        self, desired: DesiredObject, after: Json, others: list[Json], ours: Json
    ) -> Holders:
        rules = tuple(rules_for(desired.key, self.config.ignore_differences))
        return Holders(after, ours, others, self.managers(after), rules)

    def holders_now(self, desired: DesiredObject, live: Json) -> Holders:
        others = self.managers(live).holders()
        return self.holders(desired, content(live, desired.body), others, our_fields(live))

    def fingerprint(self, desired: DesiredObject, body: Json, live: Json, *, as_new: bool) -> str:
        whole = whole_hash(self.holders_now(desired, live).unheld) if as_new else ""
        return str(Fingerprint(own_hash(body, live), whole, atomic_hashes(desired.body, live)))

    def by_fingerprint(
        self, desired: DesiredObject, live: Json, last: Fingerprint
    ) -> Comparison | None:
        """The comparison "equal", when an earlier proof still holds for the fields that we own."""
        if not last.own:
            return None
        removes = self.remove_surplus or "Replace=true" in desired.directives.options
        if removes and self.handover(desired, live):
            return None
        payload = self.payload(desired, live, last)
        if own_hash(payload.body, live) != last.own:
            return None
        if len(entries_of(live)) == 1:  # ours, so nobody holds anything
            after = unheld = content(live, desired.body)
            surplus = payload.surplus
        else:
            now = self.holders_now(desired, live)
            after, unheld, surplus = now.content, now.unheld, payload.surplus + now.surplus
        return Comparison(
            live,
            payload.body,
            after,
            surplus=surplus,
            accounted_for=whole_hash(unheld) == last.whole,
            fingerprint=str(last),
        )

    def locally(
        self, desired: DesiredObject, live: Json | None, last: Fingerprint, because: str | None
    ) -> Comparison:
        payload = self.payload(desired, live, last)
        if live is None:
            return Comparison(None, payload.body, payload.body, unchecked_because=because)
        ours = union((our_fields(live), self._to_remove(desired, live)))
        merged = local_merge(live, payload.body, ours)
        comparison = self.compare(desired, live, payload.body, merged)
        surplus = payload.surplus + self.untouched_surplus(desired, live, comparison)
        return replace(comparison, surplus=surplus, unchecked_because=because)

    def untouched_surplus(
        self, desired: DesiredObject, live: Json, comparison: Comparison
    ) -> tuple[Surplus, ...]:
        """What others hold now, but for what the apply changes."""
        changed = tuple(change.path for change in comparison.changes)
        held = self.holders_now(desired, live).surplus if our_fields(live) else ()
        return tuple(each for each in held if not each.path.startswith(changed))

    def compare(self, desired: DesiredObject, live: Json, body: Json, result: Json) -> Comparison:
        after = content(result, body)
        before = content(live, body) | {"apiVersion": after["apiVersion"]}
        changes = list_changes(before, after, desired.manifest.body, self.managers(live))
        return Comparison(live, body, after, changes)


def content(body: Json, desired_body: Json) -> Json:
    return without_bookkeeping(body, keep_status="status" in desired_body)


def same_content(old: Json, new: Json) -> bool:
    """True when only status and bookkeeping moved."""
    statusless = "f:status" not in our_fields(new)
    return (
        statusless
        and all(
            old["metadata"].get(f) == new["metadata"].get(f) for f in ("uid", "deletionTimestamp")
        )
        and our_fields(old) == our_fields(new)
        and same(content(old, {}), content(new, {}))
    )
