"""`ignore_differences`: an ignored field is sent with its live value, so no sync changes it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from core.config.values import IgnoreRule
from core.model.keys import (
    FieldPath,
    Json,
    ObjectKey,
    annotations_of,
    dig,
    labels_of,
    pointer_steps,
)
from core.model.kinds import FIELD_MANAGER, OWNER_ANNOTATION, PROJECT_LABEL
from core.plan.compare.field_sets import ABSENT, item_entry, map_owned, subtract
from core.plan.compare.fingerprint import Fingerprint
from core.plan.compare.managers import entries_of

_DEPLOYERS = (FIELD_MANAGER, "helm-controller")


def rules_for(key: ObjectKey, rules: Iterable[IgnoreRule]) -> Iterator[IgnoreRule]:
    for rule in rules:
        wanted = (rule.group, rule.kind, rule.namespace, rule.name)
        if all(w is None or fnmatchcase(v, w) for w, v in zip(wanted, key, strict=True)):
            yield rule


def respect_ignored(body: Json, live: Json, rules: Iterable[IgnoreRule], last: Fingerprint) -> Json:
    def theirs(path: FieldPath, wanted: Any, held: Any) -> Any:
        # A manager that adds one default to a list holds all of it, and would hide Git's change.
        return wanted if last.git_changed(path, wanted) else held

    result = body
    for rule in rules:
        if rule.drift_only:
            result = _with_drift(result, live, rule.json_pointers)
            continue
        for entry in entries_of(live):
            if entry.get("manager") in rule.managed_fields_managers and entry.get("fieldsV1"):
                result = map_owned(result, live, entry["fieldsV1"], theirs)
        for pointer in rule.json_pointers:
            result = _with_live_value(result, live, pointer_steps(pointer))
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


def is_ignored(path: FieldPath, rules: Iterable[IgnoreRule]) -> bool:
    """Whether a rule's pointer leads to this field, or to one that holds it."""
    pointers = (pointer_steps(pointer) for rule in rules for pointer in rule.json_pointers)
    return any(
        len(steps) <= len(path)
        and all(
            step == str(place) or (step == "*" and isinstance(place, int))
            for step, place in zip(steps, path, strict=False)
        )
        for steps in pointers
    )


def without_ignored(fields: Json, live: Json, rules: Collection[IgnoreRule]) -> Json:
    """A set of the live object's fields, less those that the rules leave to others."""
    for entry in entries_of(live):
        if any(entry.get("manager") in rule.managed_fields_managers for rule in rules):
            fields = subtract(fields, entry.get("fieldsV1") or {})

    def rest(node: Json, value: Any, path: FieldPath) -> Json:
        places: dict[str | None, str | int] = {}
        if isinstance(value, dict):
            places = {f"f:{name}": name for name in value}
        elif isinstance(value, list):
            places = {item_entry(node, item): index for index, item in enumerate(value)}
        left: Json = {}
        for name, inner in node.items():
            if (place := places.get(name)) is None:
                left[name] = inner
            elif not is_ignored((*path, place), rules):
                below = rest(inner, value[place], (*path, place))
                if below or not inner:
                    left[name] = below
        return left

    return rest(fields, live, ())


def _with_drift(body: Json, live: Json, pointers: Iterable[str]) -> Json:
    """Only a value that somebody other than the deployer has set is drift."""
    ignored = [pointer_steps(pointer) for pointer in pointers]

    def choose(path: FieldPath, wanted: Any, held: Any) -> Any:
        steps = list(map(str, path))
        return held if any(steps[: len(each)] == each for each in ignored) else wanted

    for entry in entries_of(live):
        if entry.get("manager") not in _DEPLOYERS and entry.get("fieldsV1"):
            body = map_owned(body, live, entry["fieldsV1"], choose)
    return body


def _counterpart(item: Any, index: int, live: list[Any]) -> Any:
    """By its name, if it has one: an item that is added first must not get another's value."""
    if isinstance(item, dict) and "name" in item:
        namesakes = [each for each in live if dig(each, "name") == item["name"]]
        if len(namesakes) < 2:
            return next(iter(namesakes), ABSENT)
    return live[index] if index < len(live) else ABSENT


def _with_live_value(wanted: Any, live: Any, steps: list[str]) -> Any:
    if not steps:
        return live
    step, rest = steps[0], steps[1:]
    if isinstance(wanted, dict):
        theirs = live.get(step, ABSENT) if isinstance(live, dict) else ABSENT
        if step not in wanted and (theirs is ABSENT or rest):
            return wanted
        value = _with_live_value(wanted.get(step), theirs, rest)
        if value is ABSENT:
            return {name: inner for name, inner in wanted.items() if name != step}
        return wanted | {step: value}
    if isinstance(wanted, list) and isinstance(live, list):
        return [
            _with_live_value(item, theirs, rest)
            if step in (str(index), "*")
            and (theirs := _counterpart(item, index, live)) is not ABSENT
            else item
            for index, item in enumerate(wanted)
        ]
    return wanted
