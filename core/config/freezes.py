"""The keys of a freeze on a schedule."""

from __future__ import annotations

from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from core.config.value_types import TEXT, duration, key, section, text
from core.config.values import Window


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


FREEZE = section(
    "freeze",
    {
        "schedule": key(text(check=check_schedule), "When it starts, as in cron.", required=True),
        "duration": key(duration(least=1), "How long it lasts.", required=True),
        "timezone": key(text(check=check_timezone), "The schedule's time zone. Absent: UTC."),
        "reason": key(TEXT, "What the header and a refusal say."),
    },
    Window,
)
