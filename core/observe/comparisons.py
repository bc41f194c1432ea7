"""Gets a verdict on each desired object, with as few requests as is safe."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from core.cluster.client import for_each
from core.cluster.live import LiveSet, Unreadable
from core.compare.diff import same
from core.compare.managers import our_fields
from core.desired.objects import Desired, namespace_key
from core.model.directives import SKIP_DRY_RUN
from core.model.discovery import Discovery
from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE
from core.observe.dry_run import Judge, Verdict, content
from core.plan.actions import recreated_each_run
from core.prune.inventory import Entries

Progress = Callable[[str], None]

# A refusal may depend on other objects, so it is not believed for long.
_REFUSAL_SECONDS = 10.0
_UNANSWERED_SECONDS = 2.0


class Verdicts:
    def __init__(
        self, judge: Judge, desired: dict[ObjectKey, Desired], live: LiveSet, discovery: Discovery
    ) -> None:
        self.known: dict[ObjectKey, Verdict] = {}
        self._judge = judge
        self._desired = desired
        self._live = live
        self._discovery = discovery
        self._expiries: dict[ObjectKey, float] = {}

    @property
    def has_expired(self) -> bool:
        return any(expiry < time.monotonic() for expiry in self._expiries.values())

    def inherit_creations(self, earlier: Verdicts) -> None:
        """From a look at the same build. A dry-run only vets a creation; it adds nothing to it."""
        self.known |= {k: v for k, v in earlier.known.items() if v.checked and v.live is None}

    async def refresh(
        self, keys: Iterable[ObjectKey], proofs: Entries, *, verify: bool, progress: Progress
    ) -> None:
        """With `verify`, no earlier finding is trusted."""
        open_questions = []
        for count, key in enumerate(keys):
            verdict = None if verify else self._without_asking(self._desired[key], proofs)
            if verdict is None:
                open_questions.append(self._desired[key])
            else:
                self.known[key] = verdict
            if count % 250 == 249:
                await asyncio.sleep(0)  # a console shares this loop
        done = 0

        async def settle(desired: Desired) -> None:
            nonlocal done
            self._expiries.pop(desired.key, None)
            self.known[desired.key] = await self._ask(desired)
            done += 1
            progress(f"checking {done} of {len(open_questions)} objects")

        # The verdicts of the rest depend on what happens to these.
        first = (NAMESPACE, CRD)
        await for_each((d for d in open_questions if d.key.group_kind in first), settle)
        await for_each((d for d in open_questions if d.key.group_kind not in first), settle)

    def _without_asking(self, desired: Desired, proofs: Entries) -> Verdict | None:
        key = desired.key
        live, earlier = self._live.objects.get(key), self.known.get(key)
        if isinstance(live, Unreadable) or self._expiries.get(key, float("inf")) < time.monotonic():
            return None
        if earlier is not None and earlier.live is live:
            return earlier
        if live is None or desired.is_hook:
            return None
        if earlier is not None and earlier.live is not None and same_content(earlier.live, live):
            return replace(earlier, live=live)
        earlier_proof = earlier.fingerprint if earlier else ""
        return self._judge.by_fingerprint(desired, live, proofs.get(key, ""), earlier_proof)

    async def _ask(self, desired: Desired) -> Verdict:
        verdict = await self._judged(desired)
        if verdict.unanswered or verdict.refusal:
            seconds = _UNANSWERED_SECONDS if verdict.unanswered else _REFUSAL_SECONDS
            self._expiries[desired.key] = time.monotonic() + seconds
        return verdict

    async def _judged(self, desired: Desired) -> Verdict:
        key, judge = desired.key, self._judge
        live = self._live.objects.get(key)
        if isinstance(live, Unreadable):
            return Verdict(None, desired.body, desired.body, unanswered=live.reason)
        if desired.served is None:
            return self._unserved(desired, live)
        if live is not None and desired.directives.create_only:
            return Verdict(live, desired.body, content(live, desired.body))
        if live is None and self._is_created(namespace_key(key.namespace)):
            return judge.locally(desired, None, "its Namespace does not exist yet")
        if judge.config.dry_run_strategy == "client":
            return judge.locally(desired, live, "dry_run_strategy is client")
        if desired.is_generated or (live and desired.is_hook and recreated_each_run(desired)):
            # Tried under a free name, since it will be a new object.
            trial = replace(desired, body=named(desired.body, f"{key.name[:56].rstrip('.')}-trial"))
            verdict = await judge.on_server(trial, desired.served, None)
            verdict = replace(verdict, live=live, body=desired.body, after=desired.body)
        else:
            verdict = await judge.on_server(desired, desired.served, live)
        if (verdict.refusal or verdict.immutable) and (awaited := self._awaited(desired, verdict)):
            return judge.locally(desired, live, f"{awaited} is not applied yet")
        return verdict

    def _unserved(self, desired: Desired, live: Json | None) -> Verdict:
        key, body = desired.key, desired.body
        if key.group in self._discovery.unreadable_groups:
            return Verdict(live, body, body, unanswered=f"API group {key.group} does not answer")
        if desired.crd is not None:
            return self._judge.locally(desired, live, "its CRD is not applied yet")
        if SKIP_DRY_RUN in desired.directives.options:
            return self._judge.locally(desired, live, "the server does not know its kind yet")
        refusal = f"the server has no kind {key.kind} in {body['apiVersion']}"
        if versions := self._discovery.versions(*key.group_kind):
            refusal += f"; it serves {', '.join(versions)}"
        return Verdict(live, body, body, refusal=refusal)

    def _is_created(self, key: ObjectKey) -> bool:
        return key in self._desired and self._live.objects.get(key) is None

    def _awaited(self, desired: Desired, verdict: Verdict) -> ObjectKey | None:
        """The part of this build for want of which the server refused the object."""
        definition = self.known.get(desired.crd) if desired.crd else None
        if definition is not None and definition.changes and verdict.refusal:
            return desired.crd
        text = (verdict.refusal or "").lower()
        if not any(sign in text for sign in ("not found", "was found", "failed calling webhook")):
            return None
        for key in filter(self._is_created, self._desired):
            if key == desired.key or key.namespace not in ("", desired.key.namespace):
                if key.kind == "Service" and f"//{key.name}.{key.namespace}.svc" in text:
                    return key
            elif key.kind.lower() in text and (f'"{key.name}"' in text or f" {key.name} " in text):
                return key
        return None


def named(body: Json, name: str) -> Json:
    metadata = {
        field: value for field, value in body["metadata"].items() if field != "generateName"
    }
    return body | {"metadata": metadata | {"name": name}}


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
