"""Asks the server what applying one object would do."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.compare.changes import list_changes
from core.compare.field_sets import union, without
from core.compare.fingerprint import fingerprint
from core.compare.ignore import respect_ignored
from core.compare.local_merge import local_merge
from core.compare.managers import Handover, Managers, our_fields
from core.compare.strays import find_strays
from core.desired.normalise import without_bookkeeping
from core.desired.objects import Desired
from core.model.config import ProjectConfig
from core.model.keys import Json
from core.model.plan import Change
from core.model.resources import Resource

_CONFLICT = re.compile(r'conflict with "([^"]*)"')
_IMMUTABLE = re.compile(
    r"immutable|may not change|cannot change|may not be (changed|updated)|can ?not be changed"
    r"|updates to \w+( spec)? .*are forbidden|may not add or remove containers",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 600
_SERVER_OWNED = ("managedFields", "resourceVersion", "generation")


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is true of one object, whatever the flags."""

    live: Json | None = field(repr=False)
    body: Json = field(repr=False)  # what to send
    after: Json = field(repr=False)  # the object once applied, without bookkeeping
    changes: tuple[Change, ...] = ()
    checked: bool = False
    unchecked_because: str | None = None
    refusal: str | None = None  # the server will not take it
    unanswered: str | None = None  # the server failed, so nothing is known
    lacks_rights: str | None = None
    immutable: str | None = None
    conflicts: tuple[str, ...] = ()  # fields that controllers hold
    strays: Json | None = None  # the set of fields that must go for the object to be valid
    # Equal, but our field set is out of date, so later removals from Git would not take effect.
    reclaim: bool = False
    fingerprint: str = ""  # set when it is proven equal


@dataclass(frozen=True)
class Judge:
    client: Client
    config: ProjectConfig

    def managers(self, live: Json) -> Managers:
        return Managers(live, self.config.hand_edit_managers)

    def handover(self, desired: Desired, live: Json, strays: Json | None = None) -> Handover | None:
        absorb = "Replace=true" in desired.directives.options
        return self.managers(live).handover(absorb_hand_edits=absorb, strays=strays or {})

    def body_for(self, desired: Desired, live: Json | None) -> Json:
        if live is None or not self.config.ignore_differences:
            return desired.body
        return respect_ignored(desired.key, desired.body, live, self.config.ignore_differences)

    def by_fingerprint(self, desired: Desired, live: Json, *known: str) -> Verdict | None:
        """The verdict "equal", when an earlier proof still holds."""
        if not any(known):
            return None
        if "Replace=true" in desired.directives.options and self.handover(desired, live):
            return None
        body = self.body_for(desired, live)
        if (proof := fingerprint(body, live)) and proof in known:
            return Verdict(live, body, content(live, body), fingerprint=proof)
        return None

    def locally(self, desired: Desired, live: Json | None, because: str | None) -> Verdict:
        body = self.body_for(desired, live)
        if live is None:
            return Verdict(None, body, body, unchecked_because=because)
        verdict = self._compare(desired, live, body, local_merge(live, body, our_fields(live)))
        return replace(verdict, unchecked_because=because)

    async def on_server(self, desired: Desired, resource: Resource, live: Json | None) -> Verdict:
        body = self.body_for(desired, live)
        try:
            if live is not None:
                return await self._over_live(desired, resource, body, live)
            await self.client.apply(resource, body, force=True, dry_run=True)
            return Verdict(None, body, body, checked=True)
        except ApiError as error:
            return self._refused(desired, live, error)

    async def _over_live(
        self, desired: Desired, resource: Resource, body: Json, live: Json
    ) -> Verdict:
        managers = self.managers(live)
        conflicts: tuple[str, ...] = ()
        force = not any(managers.is_controller(entry["manager"]) for entry in managers.others())
        while True:
            try:
                result = await self.client.apply(resource, body, force=force, dry_run=True)
                break
            except ApiError as error:
                if error.status == 409 and not force:
                    force, conflicts = True, _held_by_controllers(error, managers)
                elif strays := find_strays(managers, body, error.causes):
                    verdict = await self._without_strays(desired, resource, body, live, strays)
                    return replace(verdict, conflicts=conflicts)
                else:
                    raise
        predicted = await self._without_leftovers(desired, resource, live, result)
        verdict = self._compare(desired, live, body, predicted)
        settled = not verdict.changes and our_fields(result) == our_fields(live)
        return replace(
            verdict,
            checked=True,
            conflicts=conflicts,
            reclaim=not verdict.changes and not settled,
            fingerprint=fingerprint(body, live) if settled else "",
        )

    async def _without_leftovers(
        self, desired: Desired, resource: Resource, live: Json, result: Json
    ) -> Json:
        if (handover := self.handover(desired, live)) is None:
            return result
        rest: Json = without(result, handover.ours, union((our_fields(result), handover.others)))
        if content(rest, desired.body) == content(result, desired.body):
            return rest
        return await self._try_content(resource, live, rest)

    async def _without_strays(
        self, desired: Desired, resource: Resource, body: Json, live: Json, strays: Json
    ) -> Verdict:
        handover = self.handover(desired, live, strays)
        assert handover is not None
        predicted = await self._try_content(resource, live, local_merge(live, body, handover.ours))
        return replace(self._compare(desired, live, body, predicted), checked=True, strays=strays)

    async def _try_content(self, resource: Resource, live: Json, wanted: Json) -> Json:
        """An apply's dry-run cannot include the handover, so its outcome is tried as a patch."""
        patch = _overwrite(live, wanted, "", ("metadata", "status"))
        patch += _overwrite(live["metadata"], wanted["metadata"], "/metadata", _SERVER_OWNED)
        return await self.client.patch(resource, live, patch, dry_run=True)

    def _compare(self, desired: Desired, live: Json, body: Json, result: Json) -> Verdict:
        after = content(result, body)
        before = content(live, body) | {"apiVersion": after["apiVersion"]}
        changes = list_changes(before, after, desired.manifest.body, self.managers(live))
        return Verdict(live, body, after, changes)

    def _refused(self, desired: Desired, live: Json | None, error: ApiError) -> Verdict:
        if error.lacks_rights:
            verdict = self.locally(desired, live, "you may not dry-run it")
            return replace(verdict, lacks_rights=str(error))
        verdict = self.locally(desired, live, None)
        if live is not None and error.status == 422 and error.causes:
            fields = dict.fromkeys(str(cause.get("field", "a field")) for cause in error.causes)
            # With any other fault, the replacement would be refused after the old one was gone.
            if all(_IMMUTABLE.search(cause["message"]) for cause in error.causes):
                return replace(verdict, immutable=", ".join(fields))
        text = " ".join(str(error).split())
        if len(text) > _LONGEST_REFUSAL:
            text = f"{text[: _LONGEST_REFUSAL // 2]} ... {text[-_LONGEST_REFUSAL // 2 :]}"
        if error.passing or error.status == 409:
            return replace(verdict, unanswered=text)
        return replace(verdict, refusal=text)


def _held_by_controllers(conflict: ApiError, managers: Managers) -> tuple[str, ...]:
    return tuple(
        f"{cause.get('field', '').removeprefix('.')} is held by {found[1]}"
        for cause in conflict.causes
        if (found := _CONFLICT.match(cause["message"])) and managers.is_controller(found[1])
    )


def content(body: Json, desired_body: Json) -> Json:
    return without_bookkeeping(body, keep_status="status" in desired_body)


def _overwrite(old: Json, new: Json, prefix: str, skipped: tuple[str, ...]) -> list[Json]:
    return [
        {"op": "add", "path": f"{prefix}/{name}", "value": new[name]}
        if name in new
        else {"op": "remove", "path": f"{prefix}/{name}"}
        for name in {**old, **new}
        if name not in skipped and old.get(name) != new.get(name)
    ]
