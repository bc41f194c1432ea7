"""Live objects have much in common. What is equal in them is held once, in place."""

from __future__ import annotations

from typing import Any

from core.model import fast_json
from core.model.keys import Json
from core.secrets.fields import is_secret

_MOST_FIELD_SETS = 2000
_MOST_PARTS = 5000
_LARGEST_PART = 400  # bytes of JSON

_field_sets: dict[bytes, Json] = {}
_parts: dict[bytes, Any] = {}  # by their JSON, since to Python 1, 1.0 and True are equal


def share_field_sets(live: Json) -> None:
    """They are half of an object's size."""
    if len(_field_sets) > _MOST_FIELD_SETS:
        _field_sets.clear()
    for entry in live["metadata"].get("managedFields") or ():
        if fields := entry.get("fieldsV1"):
            entry["fieldsV1"] = _field_sets.setdefault(fast_json.dumps(fields), fields)


def share_parts(live: Json) -> None:
    """Slower, so it is for objects that are held for long. No cache may hold a Secret's values."""
    if len(_parts) > _MOST_PARTS:
        _parts.clear()
    _share_within(live["metadata"].get("managedFields") or [] if is_secret(live) else live)


def _share_within(value: Any) -> None:
    for place, item in value.items() if isinstance(value, dict) else enumerate(value):
        if place == "fieldsV1":
            continue
        if len(text := fast_json.dumps(item)) <= _LARGEST_PART:
            if text in _parts:
                value[place] = _parts[text]
                continue
            _parts[text] = item
        if isinstance(item, dict | list):
            _share_within(item)
