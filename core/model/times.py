"""Timestamps as Kubernetes writes them."""

from __future__ import annotations

from datetime import UTC, datetime

from core.model.keys import Json, dig


def parse_time(text: object) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp() if isinstance(text, str) else None
    except ValueError:
        return None


def format_time(seconds: float, *, micro: bool = False) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ" if micro else "%Y-%m-%dT%H:%M:%SZ")


def spec_changed_at(live: Json) -> float:
    """When a manager of the spec last wrote. One that also writes the status does not count."""
    metadata = live["metadata"]
    times = [metadata.get("creationTimestamp")]
    for entry in metadata.get("managedFields") or ():
        fields = entry.get("fieldsV1") or {}
        if "f:spec" in fields and "f:status" not in fields and not entry.get("subresource"):
            times.append(entry.get("time"))
    return max(parse_time(text) or 0.0 for text in times)


def created_at(body: Json) -> float:
    return parse_time(body["metadata"].get("creationTimestamp")) or 0.0


def event_time(event: Json) -> float:
    """When it last happened. The scheduler and other newer sources leave out `lastTimestamp`."""
    texts = (
        dig(event, "series", "lastObservedTime"),
        *map(event.get, ("lastTimestamp", "eventTime")),
    )
    return next(filter(None, map(parse_time, texts)), None) or created_at(event)
