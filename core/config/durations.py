"""Durations as the GitLab agent writes them (`3600s`), and as people do (`1h30m`)."""

from __future__ import annotations

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,9})?)(ms|s|m|h)"
PATTERN = f"(?:{_PART})+"
_LONGEST = 10_000 * 365.25 * 86400  # the range of a protobuf Duration


def parse_duration(text: str) -> float:
    """Seconds. Raises ValueError."""
    if len(text) > 100 or not re.fullmatch(PATTERN, text):
        raise ValueError("write a number and a unit, such as 90s, 5m or 1h30m")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
    if seconds > _LONGEST:
        raise ValueError("it is longer than 10,000 years")
    return round(seconds, 9)


def format_duration(seconds: float) -> str:
    return f"{seconds:.9f}".rstrip("0").rstrip(".") + "s"
