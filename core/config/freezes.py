"""The keys of a freeze on a schedule."""

from __future__ import annotations

from core.config.value_types import TEXT, duration, key, section, text
from core.model.gate import Window


def _check_schedule(schedule: str) -> None:
    from core.model.schedules import check_schedule  # most configs do without its library

    check_schedule(schedule)


def _check_timezone(name: str) -> None:
    from core.model.schedules import check_timezone

    check_timezone(name)


FREEZE = section(
    "freeze",
    {
        "schedule": key(text(check=_check_schedule), "When it starts, as in cron.", required=True),
        "duration": key(duration(least=1), "How long it lasts.", required=True),
        "timezone": key(text(check=_check_timezone), "The schedule's time zone. Absent: UTC."),
        "reason": key(TEXT, "What the header and a refusal say."),
    },
    Window,
)
