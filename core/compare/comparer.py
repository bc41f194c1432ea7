"""Compares an object in Git with the live one, given what an apply would leave."""

from __future__ import annotations

from dataclasses import dataclass, replace

from core.compare.changes import list_changes
from core.compare.diff import same
from core.compare.fingerprint import fingerprint
from core.compare.ignore import respect_ignored
from core.compare.local_merge import local_merge
from core.compare.managers import Handover, Managers, our_fields
from core.desired.normalise import without_bookkeeping
from core.desired.objects import DesiredObject
from core.model.config import ProjectConfig
from core.model.keys import Json
from core.model.observed import Comparison


@dataclass(frozen=True)
class Comparer:
    config: ProjectConfig

    def managers(self, live: Json) -> Managers:
        return Managers(live, self.config.hand_edit_managers)

    def handover(
        self, desired: DesiredObject, live: Json, strays: Json | None = None
    ) -> Handover | None:
        absorb = "Replace=true" in desired.directives.options
        return self.managers(live).handover(absorb_hand_edits=absorb, strays=strays or {})

    def body_for(self, desired: DesiredObject, live: Json | None) -> Json:
        if live is None or not self.config.ignore_differences:
            return desired.body
        return respect_ignored(desired.key, desired.body, live, self.config.ignore_differences)

    def by_fingerprint(self, desired: DesiredObject, live: Json, *known: str) -> Comparison | None:
        """The comparison "equal", when an earlier proof still holds."""
        if not any(known):
            return None
        if "Replace=true" in desired.directives.options and self.handover(desired, live):
            return None
        body = self.body_for(desired, live)
        if (proof := fingerprint(body, live)) and proof in known:
            return Comparison(live, body, content(live, body), fingerprint=proof)
        return None

    def locally(self, desired: DesiredObject, live: Json | None, because: str | None) -> Comparison:
        body = self.body_for(desired, live)
        if live is None:
            return Comparison(None, body, body, unchecked_because=because)
        comparison = self.compare(desired, live, body, local_merge(live, body, our_fields(live)))
        return replace(comparison, unchecked_because=because)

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
