"""Asks the server what applying one object would do."""

from __future__ import annotations

import re

from msgspec import Struct

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.keys import Json
from core.model.resources import Resource
from core.model.structs import replace
from core.observe.update_trial import UpdateTrial
from core.observe.values import Admission, Comparison
from core.plan.compare.allocations import without_allocations_of
from core.plan.compare.comparer import Comparer, content
from core.plan.compare.fingerprint import Fingerprint
from core.plan.compare.rewrites import find_rewrites
from core.plan.desired.normalise import named
from core.plan.desired.objects import DesiredObject

_IMMUTABLE = re.compile(
    r"immutable|may not change|cannot change|may not be (changed|updated)|can ?not be changed"
    r"|updates to \w+( spec)? .*are forbidden|may not add or remove containers|oldSelf",
    re.IGNORECASE,
)
_QUOTA_REQUEST = re.compile(r"exceeded quota: .*, requested: (\S+), used: ")
_LONGEST_REFUSAL = 600


def trial_name(name: str) -> str:
    """A free name that is no longer than a short name's kind allows."""
    return f"{name[: max(len(name) - 6, 40)].rstrip('.')}-trial"


class DryRuns(Struct, frozen=True):
    client: Client
    comparer: Comparer
    admission: Admission

    async def compare(
        self, desired: DesiredObject, resource: Resource, live: Json | None, last: Fingerprint
    ) -> Comparison:
        warnings: list[str] = []
        rewrites = self.admission.may_rewrite(resource)
        try:
            if live is None:
                comparison = await self._creation(desired.body, resource, warnings)
            else:
                comparison = await UpdateTrial(
                    self.client, self.comparer, desired, resource, live, last, rewrites, warnings
                ).run()
        except ApiError as error:
            comparison = self._refused(desired, live, last, error)
        replaced = comparison.immutable or (desired.is_always_replaced and comparison.changes)
        if live is not None and replaced and not (comparison.refusal or comparison.unanswered):
            comparison = await self.with_successor(comparison, desired, resource, live, warnings)
        return replace(comparison, warnings=tuple(warnings)) if warnings else comparison

    async def with_successor(
        self,
        comparison: Comparison,
        desired: DesiredObject,
        resource: Resource,
        live: Json,
        warnings: list[str],
    ) -> Comparison:
        """With the server's word on creating the object anew, which an update does not tell.

        Schema and admission come before storage, so "already exists" means that both agreed.
        """
        body = without_allocations_of(live, desired.body)
        try:
            if self.client.transport.read_only:  # it allows no POST
                await self._creation(named(body, trial_name(desired.key.name)), resource, warnings)
            else:
                await self.client.create(resource, body, dry_run=True, warnings=warnings)
        except ApiError as error:
            if error.lacks_rights:
                return replace(comparison, checked=False, unchecked_because="you may not create it")
            if not ends_with_the_old_one(error, resource):
                return _with_refusal(comparison, error)
        return replace(comparison, checked=True)

    async def _creation(self, body: Json, resource: Resource, warnings: list[str]) -> Comparison:
        made = await self.client.apply(resource, body, force=True, dry_run=True, warnings=warnings)
        may_differ = self.admission.may_rewrite(resource)
        rewritten = find_rewrites(body, content(made, body)) if may_differ else ()
        return Comparison(None, body, body, checked=True, rewritten=rewritten)

    def _refused(
        self, desired: DesiredObject, live: Json | None, last: Fingerprint, error: ApiError
    ) -> Comparison:
        if live is not None and (equal := self.comparer.by_fingerprint(desired, live, last)):
            # Nothing would be written, so nothing is in the way.
            said = () if error.lacks_rights else (f"a write to it would fail: {_brief(error)}",)
            return replace(equal, warnings=said)
        if error.lacks_rights:
            return self.comparer.locally(desired, live, last, "you may not dry-run it")
        comparison = self.comparer.locally(desired, live, last, None)
        # A webhook's denial names no field. Any other fault is the successor's too, whose own
        # trial will name it.
        causes = error.causes or ({"message": error.unmasked},)
        fixed = [cause for cause in causes if _IMMUTABLE.search(cause["message"])]
        if live is not None and fixed and error.status in (400, 403, 422):
            fields = dict.fromkeys(str(cause.get("field", "a field")) for cause in fixed)
            return replace(comparison, immutable=", ".join(fields))
        return _with_refusal(comparison, error)


def ends_with_the_old_one(error: ApiError, resource: Resource) -> bool:
    """Whether all that stands in the successor's way is what the live object holds."""
    if error.status == 409:
        return True
    if asked := _QUOTA_REQUEST.search(error.unmasked):
        names = (amount.partition("=")[0] for amount in asked[1].split(","))
        return all(
            name.removeprefix("count/").partition(".")[0] == resource.plural for name in names
        )
    return False


def _with_refusal(comparison: Comparison, error: ApiError) -> Comparison:
    if error.passing or error.status == 409:
        return replace(comparison, unanswered=_brief(error))
    return replace(comparison, checked=False, refusal=_brief(error), complaint=error.unmasked)


def _brief(error: ApiError) -> str:
    text = " ".join(str(error).split())
    if len(text) > _LONGEST_REFUSAL:
        text = f"{text[: _LONGEST_REFUSAL // 2]} ... {text[-_LONGEST_REFUSAL // 2 :]}"
    return text
