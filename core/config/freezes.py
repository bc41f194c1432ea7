"""The keys of a freeze on a schedule."""

from __future__ import annotations

from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from core.config.value_types import TEXT, duration, key, section, text
from core.config.values import Window


def _check_schedule(schedule: str) -> None:
    from core.config.freezes import check_schedule  # most configs do without its library

    check_schedule(schedule)


def _check_timezone(name: str) -> None:
    from core.config.freezes import check_timezone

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


def check_schedule(schedule: str) -> None:
    if len(schedule.split()) != 5:
        raise ValueError("expected five fields: minute, hour, day, month and weekday")
    try:
        CronSim(schedule, datetime.now())
    except CronSimError as error:
        raise ValueError(str(error).lower()) from None


def check_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("expected a name such as Europe/Berlin") from None
