"""Reads an object's status, and tells whether it is from before the object's latest change."""

from __future__ import annotations

from typing import Any

from core.model.keys import Json, map_at, maps_at
from core.model.times import parse_time, spec_changed_at


def status_of(live: Json) -> Json:
    return map_at(live, "status")


def conditions_of(status: Any) -> list[Json]:
    return maps_at(status, "conditions")


def condition_of(status: Json, name: str, value: str | None = "True") -> Json | None:
    named = (each for each in conditions_of(status) if each.get("type") == name)
    return next((each for each in named if value in (None, each.get("status"))), None)


def said(condition: Json) -> str:
    parts = [str(condition[field]) for field in ("reason", "message") if condition.get(field)]
    return ": ".join(parts) or f"{condition.get('type')} is {condition.get('status')}"


def is_behind(live: Json, report: Json) -> bool:
    """Whether a status or a condition names an earlier generation. Flux starts at -1."""
    seen, generation = str(report.get("observedGeneration")), live["metadata"].get("generation")
    is_number = seen.removeprefix("-").isdecimal()
    return is_number and isinstance(generation, int) and int(seen) < generation


def names_generation(value: Any) -> bool:
    """Whether a status says anywhere which generation it is about."""
    if isinstance(value, dict):
        return "observedGeneration" in value or any(map(names_generation, value.values()))
    return isinstance(value, list) and any(map(names_generation, value))


def _status_writes(live: Json) -> list[float]:
    entries = live["metadata"].get("managedFields") or ()
    writers = (each for each in entries if "f:status" in (each.get("fieldsV1") or ()))
    return [parse_time(each.get("time")) or 0.0 for each in writers]


def status_written_at(live: Json) -> float:
    return max(_status_writes(live), default=0.0)


def has_report(live: Json) -> bool:
    """Whether a controller ever wrote the status. A CRD's defaults are nobody's report."""
    if live["metadata"].get("managedFields"):
        return bool(_status_writes(live))
    return bool(status_of(live))


def predates_change(live: Json) -> bool:
    """By the times in managedFields, which keep whole seconds."""
    edited = live["metadata"].get("generation", 1) != 1
    return edited and 0 < status_written_at(live) < spec_changed_at(live)
