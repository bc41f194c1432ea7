"""An AppProject's sync windows, as the freezes of one Application."""

from __future__ import annotations

import re
from typing import Any

from core.build.argo.globs import matches
from core.build.declared.fields import Unusable
from core.config.durations import parse_duration
from core.config.freezes import check_schedule, check_timezone
from core.config.values import Window
from core.model.keys import Json
from core.model.text import one_line


def windows_for(listed: Any, name: str, destination: Json) -> tuple[Window, ...]:
    subjects: dict[str, list[Any]] = {
        "applications": [name],
        "namespaces": [destination.get("namespace", "")],
        "clusters": [destination.get("server"), destination.get("name")],
    }
    try:
        return tuple(_window(each) for each in listed or () if _applies(each, subjects))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        cause = one_line(str(error), 120)
        raise Unusable(f"a sync window of its AppProject cannot be read: {cause}") from None


def _applies(window: Json, subjects: dict[str, list[Any]]) -> bool:
    verdicts = [
        any(matches(glob, value) for glob in window[field] for value in values if value is not None)
        for field, values in subjects.items()
        if window.get(field)
    ]
    return bool(verdicts) and (all if window.get("andOperator") else any)(verdicts)


def _window(window: Json) -> Window:
    check_schedule(schedule := _as_cron(window["schedule"]))
    check_timezone(timezone := window.get("timeZone") or "UTC")
    if window["kind"] not in ("allow", "deny"):
        raise ValueError("its kind is neither allow nor deny")
    return Window(
        schedule,
        parse_duration(window["duration"]),
        timezone,
        one_line(window.get("description") or "a sync window", 200),
        allows=window["kind"] == "allow",
        manual_passes=window.get("manualSync") is True,
    )


def _as_cron(schedule: str) -> str:
    """Argo CD takes `?` for `*`, and counts a day or a weekday with a step as a restriction."""
    fields = schedule.replace("?", "*").split()
    for index, span in ((2, "1-31"), (4, "0-6")) if len(fields) == 5 else ():
        fields[index] = re.sub(r"^\*(?=/(?!1$))", span, fields[index])
    return " ".join(fields)
