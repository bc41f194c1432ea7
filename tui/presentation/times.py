"""Durations and moments, as short as they can be read."""

from __future__ import annotations

import time


def span_of(seconds: float) -> str:
    """A duration in its largest unit."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit}"
    return f"{max(0, int(seconds))} s"


def stopwatch(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes}:{rest:02}"


def clock(moment: float, now: float) -> str:
    """Local time, with the date unless that is today."""
    then = time.localtime(moment)
    today = then[:3] == time.localtime(now)[:3]
    return time.strftime("%H:%M" if today else "%Y-%m-%d %H:%M", then)


def age(seconds: float) -> str:
    """As in kubectl's AGE column."""
    return span_of(seconds).replace(" min", "m").replace(" ", "")
