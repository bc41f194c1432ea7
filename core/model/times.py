"""Timestamps as Kubernetes writes them."""

from __future__ import annotations

from datetime import UTC, datetime

from core.model.keys import Json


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
