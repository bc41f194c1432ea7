"""`ignore_differences`: an ignored field is sent with its live value, so no sync changes it."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from core.compare.field_sets import item_entry
from core.compare.managers import entries_of
from core.model.config import IgnoreRule
from core.model.keys import Json, ObjectKey, annotations_of, labels_of, pointer_steps
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL

_ABSENT = object()


def respect_ignored(key: ObjectKey, body: Json, live: Json, rules: Iterable[IgnoreRule]) -> Json:
    result = body
    for rule in rules:
        wanted = (rule.group, rule.kind, rule.namespace, rule.name)
        if any(w is not None and not fnmatchcase(v, w) for w, v in zip(wanted, key, strict=True)):
            continue
        for pointer in rule.json_pointers:
            result = _with_live_value(result, live, pointer_steps(pointer))
        for entry in entries_of(live):
            if entry.get("manager") in rule.managed_fields_managers and entry.get("fieldsV1"):
                result = _with_managed_values(result, live, entry["fieldsV1"])
    if result is body:
        return body
    # No rule may cost an object its identity or its marks.
    kept = {
        name: body["metadata"][name] for name in ("name", "namespace") if name in body["metadata"]
    }
    metadata = result.get("metadata", {}) | kept
    metadata["annotations"] = annotations_of(result) | {
        OWNER_ANNOTATION: annotations_of(body)[OWNER_ANNOTATION]
    }
    metadata["labels"] = labels_of(result) | {PROJECT_LABEL: labels_of(body)[PROJECT_LABEL]}
    return result | {"metadata": metadata}


def _with_live_value(wanted: Any, live: Any, steps: list[str]) -> Any:
    if not steps:
        return live
    step, rest = steps[0], steps[1:]
    if isinstance(wanted, dict):
        theirs = live.get(step, _ABSENT) if isinstance(live, dict) else _ABSENT
        if step not in wanted and (theirs is _ABSENT or rest):
            return wanted
        value = _with_live_value(wanted.get(step), theirs, rest)
        if value is _ABSENT:
            return {name: inner for name, inner in wanted.items() if name != step}
        return wanted | {step: value}
    if isinstance(wanted, list) and isinstance(live, list):
        return [
            _with_live_value(item, live[index], rest)
            if index < len(live) and step in (str(index), "*")
            else item
            for index, item in enumerate(wanted)
        ]
    return wanted


def _with_managed_values(wanted: Any, live: Any, fields: Json) -> Any:
    if not fields:
        return live
    if isinstance(wanted, dict) and isinstance(live, dict):
        return {
            name: _with_managed_values(value, live[name], fields[f"f:{name}"])
            if f"f:{name}" in fields and name in live
            else value
            for name, value in wanted.items()
        }
    if isinstance(wanted, list) and isinstance(live, list):
        theirs = {item_entry(fields, item): item for item in live}
        return [
            _with_managed_values(item, theirs[entry], fields[entry])
            if (entry := item_entry(fields, item)) and entry in theirs
            else item
            for item in wanted
        ]
    return wanted
