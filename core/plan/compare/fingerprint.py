"""A short proof that neither Git nor the cluster changed an object since it was found equal.

Secret values are compared here, and never hashed.
"""

from __future__ import annotations

import base64
import hashlib
from typing import Any, NamedTuple

from core.model.fast_json import canonical
from core.model.keys import FieldPath, Json, annotations_of
from core.plan.compare.diff import Trail, describe
from core.plan.compare.empty_values import empty_fields
from core.plan.compare.field_sets import map_owned, project
from core.plan.compare.managers import entries_of, our_entry
from core.secrets.fields import is_secret, masked


class Fingerprint(NamedTuple):
    # The manifest, the fields that we own, and their live values. Any write that an apply would
    # undo alters one of the three.
    own: str = ""
    # The object without what others hold, when that was seen to be as a first sync makes it.
    whole: str = ""
    # Git's lists and maps that have one owner for all of their content, and its empty values.
    # None: not recorded.
    atomic: str | None = None

    @classmethod
    def parse(cls, text: str) -> Fingerprint:
        return cls(*text.split(".", 2))

    def __str__(self) -> str:
        return ".".join((self.own, self.whole, self.atomic or "")) if self.own else ""

    def git_changed(self, path: FieldPath, value: Any) -> bool:
        """Whether this list or map is known to be other than at the last sync."""
        if self.atomic is None or not isinstance(value, list | dict):
            return False
        return _atomic_hash(path, value) not in self.atomic

    def had_empty(self, trail: Trail, value: Any) -> bool:
        """Whether Git had this empty value at the last sync too."""
        return _atomic_hash((describe(trail),), value) in (self.atomic or "")


def own_hash(body: Json, live: Json) -> str:
    """Empty when no proof can be given."""
    entry = our_entry(live)
    if entry is None or entry.get("apiVersion") != live["apiVersion"] or not entry.get("fieldsV1"):
        return ""
    if is_secret(body):
        if not (
            body["apiVersion"] == "v1"
            and (body.get("data") or {}).items() <= (live.get("data") or {}).items()
            and annotations_of(body).items() <= annotations_of(live).items()
        ):
            return ""
        body, live = masked(body), masked(live)
    fields = entry["fieldsV1"]
    return _hash([body, live["metadata"]["uid"], fields, project(live, fields)], 15)


def whole_hash(unheld: Json) -> str:
    return _hash(masked(unheld), 9)


def atomic_hashes(body: Json, live: Json) -> str:
    found = {_atomic_hash((describe(trail),), value) for trail, value in empty_fields(body)}

    def note(path: FieldPath, wanted: Any, _live: Any) -> Any:
        if isinstance(wanted, list | dict):
            found.add(_atomic_hash(path, wanted))
        return wanted

    for entry in () if is_secret(body) else entries_of(live):
        if entry.get("fieldsV1") and not entry.get("subresource"):
            map_owned(body, live, entry["fieldsV1"], note)
    return "".join(sorted(found))


def _atomic_hash(path: FieldPath, value: Any) -> str:
    return _hash([[step for step in path if isinstance(step, str)], value], 6)


def _hash(value: Any, size: int) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(canonical(value)).digest()[:size]).decode()
