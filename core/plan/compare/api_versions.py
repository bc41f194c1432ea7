"""Managed fields that name an older version of a custom kind can make every apply fail.

The server converts the object to each manager's version. Without a conversion webhook, it then
meets the defaults of the new version's fields, which the old version's schema does not declare.
"""

from __future__ import annotations

import re

from core.model.keys import Json
from core.plan.compare.field_sets import union
from core.plan.compare.managers import entries_of

_CANNOT_CONVERT = re.compile(r"failed to convert .*field not declared in schema", re.DOTALL)


def migrated_entries(live: Json, api_version: str, complaint: str) -> list[Json] | None:
    """The managed fields in this version, if that answers the server's complaint."""
    entries = entries_of(live)
    if not _CANNOT_CONVERT.search(complaint) or {e["apiVersion"] for e in entries} <= {api_version}:
        return None
    merged: dict[tuple[str | None, ...], Json] = {}
    for entry in entries:
        identity = tuple(entry.get(name) for name in ("manager", "operation", "subresource"))
        fields = union(each.get("fieldsV1") or {} for each in (merged.get(identity, {}), entry))
        merged[identity] = entry | {"apiVersion": api_version, "fieldsV1": fields}
    return list(merged.values())
