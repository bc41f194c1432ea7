"""Asks the server what applying one object would do."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.compare.comparer import Comparer, content
from core.compare.field_sets import union, without
from core.compare.fingerprint import fingerprint
from core.compare.local_merge import local_merge
from core.compare.managers import Managers, our_fields
from core.compare.strays import find_strays
from core.desired.objects import DesiredObject
from core.model.keys import Json
from core.model.observed import Comparison
from core.model.resources import Resource

_CONFLICT = re.compile(r'conflict with "([^"]*)"')
_IMMUTABLE = re.compile(
    r"immutable|may not change|cannot change|may not be (changed|updated)|can ?not be changed"
    r"|updates to \w+( spec)? .*are forbidden|may not add or remove containers",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 600
_SERVER_OWNED = ("managedFields", "resourceVersion", "generation")


@dataclass(frozen=True)
class DryRuns:
    client: Client
    comparer: Comparer

    async def compare(
        self, desired: DesiredObject, resource: Resource, live: Json | None
    ) -> Comparison:
        body = self.comparer.body_for(desired, live)
        try:
            if live is not None:
                return await self._over_live(desired, resource, body, live)
            await self.client.apply(resource, body, force=True, dry_run=True)
            return Comparison(None, body, body, checked=True)
        except ApiError as error:
            return self._refused(desired, live, error)

    async def _over_live(
        self, desired: DesiredObject, resource: Resource, body: Json, live: Json
    ) -> Comparison:
        managers = self.comparer.managers(live)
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
                    comparison = await self._without_strays(desired, resource, body, live, strays)
                    return replace(comparison, conflicts=conflicts)
                else:
                    raise
        predicted = await self._without_leftovers(desired, resource, live, result)
        comparison = self.comparer.compare(desired, live, body, predicted)
        settled = not comparison.changes and our_fields(result) == our_fields(live)
        return replace(
            comparison,
            checked=True,
            conflicts=conflicts,
            stale_fields=not comparison.changes and not settled,
            fingerprint=fingerprint(body, live) if settled else "",
        )

    async def _without_leftovers(
        self, desired: DesiredObject, resource: Resource, live: Json, result: Json
    ) -> Json:
        if (handover := self.comparer.handover(desired, live)) is None:
            return result
        rest: Json = without(result, handover.ours, union((our_fields(result), handover.others)))
        if content(rest, desired.body) == content(result, desired.body):
            return rest
        return await self._try_content(resource, live, rest)

    async def _without_strays(
        self, desired: DesiredObject, resource: Resource, body: Json, live: Json, strays: Json
    ) -> Comparison:
        handover = self.comparer.handover(desired, live, strays)
        assert handover is not None
        predicted = await self._try_content(resource, live, local_merge(live, body, handover.ours))
        return replace(
            self.comparer.compare(desired, live, body, predicted), checked=True, strays=strays
        )

    async def _try_content(self, resource: Resource, live: Json, wanted: Json) -> Json:
        """An apply's dry-run cannot include the handover, so its outcome is tried as a patch."""
        patch = _overwrite(live, wanted, "", ("metadata", "status"))
        patch += _overwrite(live["metadata"], wanted["metadata"], "/metadata", _SERVER_OWNED)
        return await self.client.patch(resource, live, patch, dry_run=True)

    def _refused(self, desired: DesiredObject, live: Json | None, error: ApiError) -> Comparison:
        if error.lacks_rights:
            return self.comparer.locally(desired, live, "you may not dry-run it")
        comparison = self.comparer.locally(desired, live, None)
        if live is not None and error.status == 422 and error.causes:
            fields = dict.fromkeys(str(cause.get("field", "a field")) for cause in error.causes)
            # With any other fault, the replacement would be refused after the old one was gone.
            if all(_IMMUTABLE.search(cause["message"]) for cause in error.causes):
                return replace(comparison, immutable=", ".join(fields))
        text = " ".join(str(error).split())
        if len(text) > _LONGEST_REFUSAL:
            text = f"{text[: _LONGEST_REFUSAL // 2]} ... {text[-_LONGEST_REFUSAL // 2 :]}"
        if error.passing or error.status == 409:
            return replace(comparison, unanswered=text)
        return replace(comparison, refusal=text, complaint=error.unmasked)


def _held_by_controllers(conflict: ApiError, managers: Managers) -> tuple[str, ...]:
    return tuple(
        f"{cause.get('field', '').removeprefix('.')} is held by {found[1]}"
        for cause in conflict.causes
        if (found := _CONFLICT.match(cause["message"])) and managers.is_controller(found[1])
    )


def _overwrite(old: Json, new: Json, prefix: str, skipped: tuple[str, ...]) -> list[Json]:
    return [
        {"op": "add", "path": f"{prefix}/{name}", "value": new[name]}
        if name in new
        else {"op": "remove", "path": f"{prefix}/{name}"}
        for name in {**old, **new}
        if name not in skipped and old.get(name) != new.get(name)
    ]
