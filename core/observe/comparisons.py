"""Compares each desired object with the live one, with as few requests as is safe."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from core.cluster.client import for_each
from core.cluster.live import LiveSet
from core.compare.comparer import content, same_content
from core.desired.normalise import named
from core.desired.objects import DesiredObject, namespace_key
from core.model.directives import SKIP_DRY_RUN
from core.model.discovery import Discovery
from core.model.inventory import Entries
from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE
from core.model.live import Unreadable
from core.model.observed import Comparison
from core.observe.dry_run import DryRuns

ShowActivity = Callable[[str], None]

# A refusal may depend on other objects, so it is not believed for long.
_REFUSAL_SECONDS = 10.0
_UNANSWERED_SECONDS = 2.0


class Comparisons:
    def __init__(
        self,
        dry_runs: DryRuns,
        desired: dict[ObjectKey, DesiredObject],
        live: LiveSet,
        discovery: Discovery,
    ) -> None:
        self._known: dict[ObjectKey, Comparison] = {}
        self._dry_runs = dry_runs
        self._comparer = dry_runs.comparer
        self._desired = desired
        self._live = live
        self._discovery = discovery
        self._expiries: dict[ObjectKey, float] = {}

    @property
    def has_expired(self) -> bool:
        return any(expiry < time.monotonic() for expiry in self._expiries.values())

    def inherit_creations(self, earlier: Mapping[ObjectKey, Comparison]) -> None:
        """From a look at the same build. A dry-run only vets a creation; it adds nothing to it."""
        self._known |= {k: v for k, v in earlier.items() if v.checked and v.live is None}

    async def refresh(
        self, keys: list[ObjectKey], proofs: Entries, *, verify: bool, progress: ShowActivity
    ) -> dict[ObjectKey, Comparison]:
        open_questions = []
        for count, key in enumerate(keys):
            comparison = None if verify else self._without_asking(self._desired[key], proofs)
            if comparison is None:
                open_questions.append(self._desired[key])
            else:
                self._known[key] = comparison
            if count % 250 == 249:
                await asyncio.sleep(0)  # a console shares this loop
        done = 0

        async def settle(desired: DesiredObject) -> None:
            nonlocal done
            self._expiries.pop(desired.key, None)
            self._known[desired.key] = await self._ask(desired)
            done += 1
            progress(f"checking {done} of {len(open_questions)} objects")

        # The comparisons of the rest depend on what happens to these.
        first = (NAMESPACE, CRD)
        await for_each((d for d in open_questions if d.key.group_kind in first), settle)
        await for_each((d for d in open_questions if d.key.group_kind not in first), settle)
        return {key: self._known[key] for key in keys}

    def _without_asking(self, desired: DesiredObject, proofs: Entries) -> Comparison | None:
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
        earlier_proof = earlier.fingerprint if earlier else ""
        return self._comparer.by_fingerprint(desired, live, proofs.get(key, ""), earlier_proof)

    async def _ask(self, desired: DesiredObject) -> Comparison:
        comparison = await self._compare(desired)
        if comparison.unanswered or comparison.refusal:
            seconds = _UNANSWERED_SECONDS if comparison.unanswered else _REFUSAL_SECONDS
            self._expiries[desired.key] = time.monotonic() + seconds
        return comparison

    async def _compare(self, desired: DesiredObject) -> Comparison:
        key, comparer = desired.key, self._comparer
        live = self._live.objects.get(key)
        if unreadable := desired.manifest.unreadable:
            return Comparison(None, desired.body, desired.body, unanswered=unreadable)
        if isinstance(live, Unreadable):
            return Comparison(None, desired.body, desired.body, unanswered=live.reason)
        if desired.served is None:
            return self._unserved(desired, live)
        if live is not None and desired.directives.create_only:
            return Comparison(live, desired.body, content(live, desired.body))
        if live is None and self._is_created(namespace_key(key.namespace)):
            return comparer.locally(desired, None, "its Namespace does not exist yet")
        if comparer.config.dry_run_strategy == "client":
            return comparer.locally(desired, live, "dry_run_strategy is client")
        if desired.is_generated or (live and desired.is_recreated_each_run):
            # Tried under a free name, since it will be a new object.
            trial = replace(desired, body=named(desired.body, f"{key.name[:56].rstrip('.')}-trial"))
            comparison = await self._dry_runs.compare(trial, desired.served, None)
            comparison = replace(comparison, live=live, body=desired.body, after=desired.body)
        else:
            comparison = await self._dry_runs.compare(desired, desired.served, live)
        if (comparison.refusal or comparison.immutable) and (
            awaited := self._awaited(desired, comparison)
        ):
            return comparer.locally(desired, live, f"{awaited} is not applied yet")
        return comparison

    def _unserved(self, desired: DesiredObject, live: Json | None) -> Comparison:
        key, body = desired.key, desired.body
        if key.group in self._discovery.unreadable_groups:
            return Comparison(live, body, body, unanswered=f"API group {key.group} does not answer")
        if desired.crd is not None:
            return self._comparer.locally(desired, live, "its CRD is not applied yet")
        if SKIP_DRY_RUN in desired.directives.options:
            return self._comparer.locally(desired, live, "the server does not know its kind yet")
        refusal = f"the server has no kind {key.kind} in {body['apiVersion']}"
        if versions := self._discovery.versions(*key.group_kind):
            refusal += f"; it serves {', '.join(versions)}"
        return Comparison(live, body, body, refusal=refusal)

    def _is_created(self, key: ObjectKey) -> bool:
        return key in self._desired and self._live.objects.get(key) is None

    def _awaited(self, desired: DesiredObject, comparison: Comparison) -> ObjectKey | None:
        """The part of this build for want of which the server refused the object."""
        definition = self._known.get(desired.crd) if desired.crd else None
        if definition is not None and definition.changes and comparison.refusal:
            return desired.crd
        text = comparison.complaint.lower()
        if not any(sign in text for sign in ("not found", "was found", "failed calling webhook")):
            return None
        for key in filter(self._is_created, self._desired):
            if key == desired.key or key.namespace not in ("", desired.key.namespace):
                if key.kind == "Service" and f"//{key.name}.{key.namespace}.svc" in text:
                    return key
            elif key.kind.lower() in text and (f'"{key.name}"' in text or f" {key.name} " in text):
                return key
        return None
