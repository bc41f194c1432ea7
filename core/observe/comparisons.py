"""Compares each desired object with the live one, with as few requests as is safe."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Mapping

from core.build.directives import SKIP_DRY_RUN
from core.cluster.access import Access
from core.cluster.client import for_each
from core.cluster.live import LiveSet
from core.cluster.values import Discovery, Unreadable
from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.observe.dry_run import DryRuns, trial_name
from core.observe.values import Admission, Comparison
from core.plan.compare.comparer import content, same_content
from core.plan.compare.fingerprint import Fingerprint
from core.plan.desired.declared import is_held_back
from core.plan.desired.normalise import named
from core.plan.desired.objects import Desired, DesiredObject, namespace_key
from core.records.inventory import Entries

ShowActivity = Callable[[str], None]

# A refusal may depend on other objects, so it is not believed for long.
_REFUSAL_SECONDS = 10.0
_UNANSWERED_SECONDS = 2.0
# A webhook may change its answer though nothing that a watch covers has changed.
_REWRITE_SECONDS = 40.0
_REWRITES_ASKED_A_SECOND = 25


class Comparisons:
    def __init__(
        self,
        dry_runs: DryRuns,
        desired: Desired,
        live: LiveSet,
        discovery: Discovery,
        access: Access,
    ) -> None:
        self._known: dict[ObjectKey, Comparison] = {}
        self.dry_runs = dry_runs
        self.access = access
        self._proofs: Entries = {}
        self._comparer = dry_runs.comparer
        self._desired = desired.objects
        self._from_dependencies = desired.from_dependencies
        self._live = live
        self._discovery = discovery
        self._expiries: dict[ObjectKey, float] = {}

    @property
    def expires(self) -> float:
        return min(self._expiries.values(), default=math.inf)

    def use(self, admission: Admission) -> None:
        if admission != self.dry_runs.admission:
            self.dry_runs = replace(self.dry_runs, admission=admission)
            self._known.clear()

    def remove_surplus(self, wanted: bool) -> None:
        if wanted != self._comparer.remove_surplus:
            self._comparer = replace(self._comparer, remove_surplus=wanted)
            self.dry_runs = replace(self.dry_runs, comparer=self._comparer)
            self._known = {key: each for key, each in self._known.items() if each.live is None}

    def inherit_creations(self, earlier: Mapping[ObjectKey, Comparison]) -> None:
        """From a look at the same build. A dry-run only vets a creation; it adds nothing to it."""
        self._known |= {k: v for k, v in earlier.items() if v.checked and v.live is None}

    async def refresh(
        self, keys: list[ObjectKey], proofs: Entries, *, verify: bool, progress: ShowActivity
    ) -> dict[ObjectKey, Comparison]:
        self._proofs, open_questions = proofs, []
        known, live, now = self._known, self._live.objects, time.monotonic()
        expired = {key for key, expiry in self._expiries.items() if expiry < now}
        due = [
            key
            for key in keys
            if verify or key not in known or known[key].live is not live.get(key) or key in expired
        ]
        for count, key in enumerate(due):
            comparison = None if verify else self._without_asking(self._desired[key])
            if comparison is None:
                open_questions.append(self._desired[key])
            else:
                self._known[key] = comparison
            if count % 100 == 99:
                await asyncio.sleep(0)  # a console shares this loop
        done = 0

        async def settle(desired: DesiredObject) -> None:
            nonlocal done
            self._expiries.pop(desired.key, None)
            self._known[desired.key] = await self._ask(desired, verify)
            done += 1
            progress(f"checking {done} of {len(open_questions)} objects")

        await for_each(open_questions, settle)
        return {key: self._known[key] for key in keys}

    def _without_asking(self, desired: DesiredObject) -> Comparison | None:
        key = desired.key
        live, earlier = self._live.objects.get(key), self._known.get(key)
        if isinstance(live, Unreadable) or self._expiries.get(key, float("inf")) < time.monotonic():
            return None
        if earlier is not None and earlier.live is live:
            return earlier
        if live is None or desired.is_hook or desired.manifest.unreadable:
            return None
        if earlier is not None and earlier.live is not None and same_content(earlier.live, live):
            return replace(earlier, live=live)
        if self._may_be_rewritten(desired):
            return None
        equal = self._comparer.by_fingerprint(desired, live, self._last_proof(key))
        return equal if equal and equal.accounted_for else None

    def _may_be_rewritten(self, desired: DesiredObject) -> bool:
        return desired.served is None or self.dry_runs.admission.may_rewrite(desired.served)

    def _last_proof(self, key: ObjectKey) -> Fingerprint:
        earlier = self._known.get(key)
        return Fingerprint.parse((earlier and earlier.fingerprint) or self._proofs.get(key, ""))

    async def _ask(self, desired: DesiredObject, verify: bool) -> Comparison:
        comparison = await self._compare(desired, verify)
        if comparison.unanswered or comparison.refusal:
            seconds = _UNANSWERED_SECONDS if comparison.unanswered else _REFUSAL_SECONDS
            self._expiries[desired.key] = time.monotonic() + seconds
        elif comparison.live and comparison.checked and self._may_be_rewritten(desired):
            seconds = max(_REWRITE_SECONDS, len(self._desired) / _REWRITES_ASKED_A_SECOND)
            self._expiries[desired.key] = time.monotonic() + seconds
        return comparison

    async def _compare(self, desired: DesiredObject, verify: bool) -> Comparison:
        key, comparer = desired.key, self._comparer
        live = self._live.objects.get(key)
        if unreadable := desired.manifest.unreadable:
            return Comparison(None, desired.body, desired.body, unanswered=unreadable)
        if isinstance(live, Unreadable):
            return Comparison(None, desired.body, desired.body, unanswered=live.reason)
        if desired.served is None:
            return self._unserved(desired, live)
        if live is not None and (
            desired.directives.create_only or is_held_back(live, comparer.config)
        ):
            return Comparison(live, desired.body, content(live, desired.body))
        if live is None and self._is_created(namespace_key(key.namespace)):
            return self._locally(desired, None, "its Namespace does not exist yet")
        if comparer.config.dry_run_strategy == "client":
            return self._locally(desired, live, "dry_run_strategy is client")
        if desired.is_generated or (live and desired.is_recreated_each_run):
            # Tried under a free name, since it will be a new object.
            trial = replace(desired, body=named(desired.body, trial_name(key.name)))
            comparison = await self.dry_runs.compare(trial, desired.served, None, Fingerprint())
            local = comparer.locally(desired, live, Fingerprint(), None)
            return replace(
                comparison, live=live, body=desired.body, after=local.after, changes=local.changes
            )
        if live and await self.access.denies("patch", desired.served, key.namespace, key.name):
            return self._locally(desired, live, "you may not dry-run it")
        last = self._last_proof(key)
        last = last._replace(whole="") if verify else last
        return await self.dry_runs.compare(desired, desired.served, live, last)

    def _locally(self, desired: DesiredObject, live: Json | None, because: str) -> Comparison:
        last = self._last_proof(desired.key)
        equal = self._comparer.by_fingerprint(desired, live, last) if live else None
        return equal or self._comparer.locally(desired, live, last, because)

    def _unserved(self, desired: DesiredObject, live: Json | None) -> Comparison:
        key, body = desired.key, desired.body
        if key.group in self._discovery.unreadable_groups:
            return Comparison(live, body, body, unanswered=f"API group {key.group} does not answer")
        if desired.crd is not None:
            return self._locally(desired, live, "its CRD is not applied yet")
        if SKIP_DRY_RUN in desired.directives.options:
            return self._locally(desired, live, "the server does not know its kind yet")
        refusal = f"the server has no kind {key.kind} in {body['apiVersion']}"
        if versions := self._discovery.versions(*key.group_kind):
            refusal += f"; it serves {', '.join(versions)}"
        return Comparison(live, body, body, refusal=refusal)

    def _is_created(self, key: ObjectKey) -> bool:
        own = key in self._desired and self._live.objects.get(key) is None
        return own or key in self._from_dependencies.created
