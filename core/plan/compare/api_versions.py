"""Managed fields that name an older version of a custom kind can make every apply fail.

The server converts the object to each manager's version. Without a conversion webhook, it then
meets the defaults of the new version's fields, which the old version's schema does not declare.
"""

from __future__ import annotations

from core.model.keys import Json
from core.plan.compare.field_sets import union
from core.plan.compare.managers import entries_of


def migrated_entries(live: Json, api_version: str, complaint: str) -> list[Json] | None:
    """The managed fields in this version, if that answers the server's complaint."""
    entries = entries_of(live)
    # Of a field in the manifest itself, the server says that it cannot create the patch object.
    is_other = "field not declared in schema" not in complaint or "typed patch object" in complaint
    if is_other or {entry["apiVersion"] for entry in entries} <= {api_version}:
        return None
    merged: dict[tuple[str | None, ...], Json] = {}
    for entry in entries:
        identity = tuple(entry.get(name) for name in ("manager", "operation", "subresource"))
        fields = union(each.get("fieldsV1") or {} for each in (merged.get(identity, {}), entry))
        merged[identity] = entry | {"apiVersion": api_version, "fieldsV1": fields}
    return list(merged.values())
