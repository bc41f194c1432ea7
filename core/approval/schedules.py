"""When a freeze on a schedule holds."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from core.approval.values import Freeze
from core.config.values import Window

# Windows that overlap for longer than this are shown as having no end.
_MOST_OVERLAPS = 50
_CLOCK_CHANGE_SECONDS = 3600


def scheduled_freezes(windows: Iterable[Window], now: float) -> list[Freeze]:
    denying, allowing = [w for w in windows if not w.allows], [w for w in windows if w.allows]
    freezes = [
        Freeze(each.reason or "scheduled", _end(denying, now), manual_passes=each.manual_passes)
        for each in denying
        if _open_until(each, now)
    ]
    if allowing and not any(_open_until(each, now) for each in allowing):
        opens = min(filter(None, (_start(each, now) for each in allowing)), default=None)
        by_hand = all(each.manual_passes for each in allowing)
        freezes.append(Freeze("outside the sync windows", opens, manual_passes=by_hand))
    return freezes


def next_edge(windows: Iterable[Window], now: float) -> float | None:
    """When one of them next opens or closes."""
    edges = (edge for each in windows for edge in (_start(each, now), _open_until(each, now)))
    return min(filter(None, edges), default=None)


def _start(window: Window, moment: float, *, last: bool = False) -> float | None:
    """The first start after this moment; or the last one up to it."""
    # The library counts by the wall clock, on which an hour can come twice.
    margin = _CLOCK_CHANGE_SECONDS if last else 0
    local = datetime.fromtimestamp(int(moment) + margin, ZoneInfo(window.timezone))
    starts = (start.timestamp() for start in CronSim(window.schedule, local, reverse=last))
    return next((start for start in starts if (start <= moment) == last), None)


def _open_until(window: Window, now: float) -> float | None:
    """The start is by the wall clock, and the duration is time that passes, as in Argo CD."""
    start = _start(window, now, last=True)
    return start + window.duration if start and now < start + window.duration else None


def _end(windows: list[Window], now: float) -> float | None:
    for _ in range(_MOST_OVERLAPS):
        if not (ends := list(filter(None, (_open_until(each, now) for each in windows)))):
            return now
        now = max(ends)
    return None
