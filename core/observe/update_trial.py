"""The dry-runs that say what applying a manifest over a live object does, and what it leaves."""

from __future__ import annotations

import re
from functools import cached_property

from msgspec import Struct

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.keys import FieldPath, Json, dig
from core.model.kinds import is_terminating
from core.model.resources import Resource
from core.model.structs import replace
from core.observe.as_new import try_as_new, try_content
from core.observe.values import Comparison
from core.plan.compare.api_versions import migrated_entries
from core.plan.compare.comparer import Comparer, Payload, content
from core.plan.compare.diff import Difference, describe, differences, same
from core.plan.compare.field_sets import spelt_out, subtract, union, without
from core.plan.compare.fingerprint import Fingerprint, own_hash, whole_hash
from core.plan.compare.leftovers import remove_leftovers
from core.plan.compare.local_merge import local_merge
from core.plan.compare.managers import Managers, our_fields
from core.plan.compare.rewrites import find_stamps, has_new_values
from core.plan.compare.strays import find_emptied, find_strays
from core.plan.compare.surplus import Holders
from core.plan.desired.objects import DesiredObject

_CONFLICT = re.compile(r'conflict with "([^"]*)"')
_ITEM = re.compile(r"\[.*?\]")


class UpdateTrial(Struct, frozen=True, dict=True):
    client: Client
    comparer: Comparer
    desired: DesiredObject
    resource: Resource
    live: Json
    last: Fingerprint
    may_be_rewritten: bool
    warnings: list[str]

    @cached_property
    def _payload(self) -> Payload:
        return self.comparer.payload(self.desired, self.live, self.last)

    @cached_property
    def _managers(self) -> Managers:
        return self.comparer.managers(self.live)

    async def run(self) -> Comparison:
        """Raises the server's refusal."""
        managers, body = self._managers, self._payload.body
        conflicts: tuple[str, ...] = ()
        force = not any(managers.is_controller(entry["manager"]) for entry in managers.others())
        while True:
            try:
                result = await self._apply(force=force)
                break
            except ApiError as error:
                if error.status == 409 and not force:
                    force, conflicts = True, self._held_by_controllers(error)
                    continue
                if migrated_entries(self.live, body["apiVersion"], error.unmasked):
                    moved = await self._prepared({}, ())
                    return replace(moved, stale_fields=not moved.changes)
                strays, held = find_strays(managers, body, error.causes)
                emptied = find_emptied(self.live, body, error.causes)
                if not (strays or emptied):
                    raise
                conflicts = tuple(dict.fromkeys((*conflicts, *held)))
                return replace(await self._prepared(strays, emptied), conflicts=conflicts)
        return replace(await self._weigh(result), conflicts=conflicts)

    async def _apply(self, *, force: bool) -> Json:
        return await self.client.apply(
            self.resource, self._payload.body, force=force, dry_run=True, warnings=self.warnings
        )

    async def _prepared(self, strays: Json, emptied: tuple[FieldPath, ...]) -> Comparison:
        """An apply's dry-run cannot include the writes before it, so its outcome is tried."""
        desired, live, body = self.desired, self.live, self._payload.body
        handover = self.comparer.handover(desired, live, strays)
        merged = local_merge(live, body, handover.ours if handover else our_fields(live))
        predicted = await try_content(self.client, self.resource, live, merged)
        comparison = await self._compared(predicted, again=merged)
        surplus = self.comparer.untouched_surplus(desired, live, comparison)
        return replace(comparison, strays=strays, emptied=emptied, surplus=surplus)

    async def _weigh(self, result: Json) -> Comparison:
        desired, live, body = self.desired, self.live, self._payload.body
        ours, were_ours = our_fields(result), our_fields(live)
        predicted, overwritten = result, None
        if handover := self.comparer.handover(desired, live):
            were_ours = handover.ours
            kept = union((spelt_out(ours, body), handover.others))
            predicted = without(result, handover.ours, kept)
            if content(predicted, body) != content(result, body):
                overwritten = predicted
                predicted = await try_content(self.client, self.resource, live, predicted)
        comparison = await self._compared(predicted, again=overwritten)
        absorbed = {entry["manager"] for entry in self._managers.previous_deployers()}
        others = self.comparer.managers(result).holders()
        others = [entry for entry in others if entry.get("manager") not in absorbed]
        after = self.comparer.holders(desired, comparison.after, others, ours)
        comparison = await self._against_new(comparison, after, subtract(were_ours, ours))
        if any(not change.stamped for change in comparison.changes) or comparison.immutable:
            return comparison
        comparison = replace(comparison, changes=(), after=content(live, body))
        if ours != our_fields(live):
            return replace(comparison, stale_fields=True)
        as_new = comparison.accounted_for and not self.warnings
        proof = self.comparer.fingerprint(desired, body, live, as_new=as_new)
        return replace(comparison, fingerprint=proof)

    async def _compared(self, predicted: Json, again: Json | None) -> Comparison:
        """`again` is the content whose trial gave `predicted`, unless an apply did."""
        live, body = self.live, self._payload.body
        comparison = self.comparer.compare(self.desired, live, body, predicted)
        before, after = content(live, body), comparison.after
        if not (
            self.may_be_rewritten and comparison.changes and has_new_values(before, after, body)
        ):
            return replace(comparison, checked=True)
        second = await (
            try_content(self.client, self.resource, live, again)
            if again
            else self._apply(force=True)
        )
        stamps = find_stamps(before, after, content(second, body), body)
        changes = tuple(replace(each, stamped=each.path in stamps) for each in comparison.changes)
        return replace(comparison, checked=True, changes=changes)

    async def _against_new(
        self, comparison: Comparison, after: Holders, dropped: Json
    ) -> Comparison:
        live, payload = self.live, self._payload
        stamps = {change.path for change in comparison.changes if change.stamped}
        new = await self._as_new(after, unchanged=not (comparison.changes or dropped))

        def unlike_new(present: Json) -> list[Difference]:
            return [
                each for each in differences(new, present) if describe(each.trail) not in stamps
            ]

        if self.may_be_rewritten:
            stamps |= find_stamps(after.content, new, new, payload.meant)
        found = unlike_new(after.content)
        if dig(dropped, "f:spec", "f:clusterIP") == {} and ("spec", "clusterIP") in (
            each.trail for each in found
        ):
            # The server takes the apply, and leaves the Service headless.
            headless = self.comparer.compare(self.desired, live, payload.body, new)
            return replace(headless, checked=True, immutable="spec.clusterIP")
        strays, rest = remove_leftovers(live, payload.meant, after, dropped, found)
        if strays:
            changes = self.comparer.compare(self.desired, live, payload.body, rest).changes
            changes = tuple(replace(each, stamped=each.path in stamps) for each in changes)
            comparison = replace(comparison, after=rest, changes=changes, strays=strays)
            after, found = replace(after, content=rest), unlike_new(rest)
        surplus = after.name(found)
        accounted_for = set(surplus) == set(after.surplus)
        return replace(comparison, surplus=payload.surplus + surplus, accounted_for=accounted_for)

    async def _as_new(self, after: Holders, *, unchanged: bool) -> Json:
        meant, unheld = self._payload.meant, after.unheld
        now = (own_hash(self._payload.body, self.live), whole_hash(unheld)) if unchanged else None
        known = same(unheld, meant) or now == (self.last.own, self.last.whole)
        if known or is_terminating(self.live):
            return unheld
        return await try_as_new(self.client, self.resource, self.live, meant, after) or unheld

    def _held_by_controllers(self, conflict: ApiError) -> tuple[str, ...]:
        fields = (
            (str(cause.get("field", "")).removeprefix("."), found[1])
            for cause in conflict.causes
            if (found := _CONFLICT.match(cause["message"]))
        )
        return tuple(
            f"{field} is held by {manager}"
            for field, manager in fields
            if self._managers.is_controller(manager)
            and _ITEM.sub("", field) not in self._payload.retaken
        )
