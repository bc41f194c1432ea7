"""Whether a project is well enough for those after it to go on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from core.health.values import Health, HealthState
from core.model.keys import ObjectKey


class Complaint(NamedTuple):
    text: str
    fatal: bool  # False: it may be waited out


def complaint_about(health: Mapping[ObjectKey, Health], *, soaking: bool) -> Complaint | None:
    """A soak is there to catch the crash loop that a sync would wait out."""

    def is_fatal(own: Health) -> bool:
        if soaking:
            return own.state is not HealthState.PROGRESSING
        return own.failed or own.state is HealthState.MISSING

    unwell = [(key, own) for key, own in health.items() if not own.settled]
    if not unwell:
        return None
    key, own = max(unwell, key=lambda pair: is_fatal(pair[1]))
    return Complaint(f"{key} is {own.state}: {own.message}", is_fatal(own))
