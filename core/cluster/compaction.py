"""Live objects have much in common. What is equal in them is held once, in place."""

from __future__ import annotations

from typing import Any

from core.model import fast_json
from core.model.keys import Json

_MOST_FIELD_SETS = 2000
_MOST_STRINGS = 5000
_LONGEST_STRING = 64

_field_sets: dict[bytes, Json] = {}
_strings: dict[str, str] = {}  # not sys.intern, whose strings Python 3.12 never frees


def share_field_sets(live: Json) -> None:
    """They are half of an object's size."""
    if len(_field_sets) > _MOST_FIELD_SETS:
        _field_sets.clear()
    for entry in live["metadata"].get("managedFields") or ():
        if fields := entry.get("fieldsV1"):
            entry["fieldsV1"] = _field_sets.setdefault(fast_json.dumps(fields), fields)


def share_strings(value: Json | list[Any]) -> None:
    """Slower, so it is for objects that are held for long."""
    if len(_strings) > _MOST_STRINGS:
        _strings.clear()
    within: Any = value
    for place, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str) and len(item) <= _LONGEST_STRING:
            within[place] = _strings.setdefault(item, item)
        elif isinstance(item, dict | list) and place != "fieldsV1":
            share_strings(item)
