"""Waiting for an object to become healthy or to go. Every wait has a reason and a deadline."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable

from core.cluster.live import LiveSet
from core.cluster.values import Unreadable
from core.health.reader import HealthReader
from core.model.deadline import Deadline
from core.model.errors import RunFailed
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import WORKLOADS, finalizers_of, uid_of

Say = Callable[[str], None]

_LOOK_AGAIN_SECONDS = 1.0
# Thousands of objects may wait at once; their pods are looked at a few a second.
_CAUSE_GAP_SECONDS = 0.2


class Waits:
    def __init__(self, live: LiveSet, health: HealthReader) -> None:
        self.health = health
        self._live = live
        self._next_cause = 0.0
        self.has_waited = False

    async def healthy(self, key: ObjectKey, deadline: Deadline, say: Say) -> str:
        said, cause, asked = "", None, time.monotonic()
        while True:
            live = self._live.objects[key]
            health = await self.health.earned(live)
            if health.settled:
                return health.message
            if live is None:
                raise RunFailed("it was deleted while the sync waited for it")
            last_look = health.failed or deadline.left <= 0
            if isinstance(live, dict) and self._may_ask_cause(live, asked, last_look):
                cause, asked = await self.health.cause(live), time.monotonic()
            reason = f"{health.message}; {cause}" if cause else health.message
            if last_look:
                raise RunFailed(reason) if health.failed else deadline.missed(reason)
            if reason != said:
                say(said := reason)
            await self._change(key, live, deadline)

    async def gone(self, key: ObjectKey, uid: str | None, deadline: Deadline, say: Say) -> None:
        said = ""
        while True:
            live = self._live.objects[key]
            if live is None or (isinstance(live, dict) and uid_of(live) != uid):
                return
            reason = live.reason if isinstance(live, Unreadable) else _why_still_there(live)
            if deadline.left <= 0:
                raise deadline.missed(reason)
            if reason != said:
                say(said := reason)
            await self._change(key, live, deadline)

    def _may_ask_cause(self, live: Json, asked: float, last_look: bool) -> bool:
        now = time.monotonic()
        is_due = now >= max(self._next_cause, asked + _LOOK_AGAIN_SECONDS)
        if last_look or (is_due and not _awaits_its_controller(live)):
            self._next_cause = now + _CAUSE_GAP_SECONDS
            return True
        return False

    async def _change(self, key: ObjectKey, seen: object, deadline: Deadline) -> None:
        self.has_waited = True
        if self._live.objects[key] is seen:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(deadline.left, _LOOK_AGAIN_SECONDS)):
                    await self._live.next_change(key)


def _awaits_its_controller(live: Json) -> bool:
    """Its pods and events have nothing to say of this version yet."""
    seen = dig(live, "status", "observedGeneration") or 0
    return ObjectKey.of(live).group_kind in WORKLOADS and seen < live["metadata"]["generation"]


def _why_still_there(live: Json) -> str:
    conditions = dig(live, "status", "conditions") if live["kind"] == "Namespace" else None
    held = [each["message"] for each in conditions or () if each["status"] == "True"]
    return "; ".join((f"terminating{finalizers_of(live)}", *held))
