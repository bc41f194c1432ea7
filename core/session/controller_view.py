"""Lays what a controller tells of a project over what our own records do. It needs no Git."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any

from core.concurrency import first_of
from core.controllers.history import joined_history
from core.controllers.reading import follow_controlled
from core.controllers.values import Controlled
from core.model.errors import GitopsError
from core.model.structs import replace
from core.records.values import SyncRecord
from core.session.reader import Reader
from core.session.values import ClusterEvent

_RETRY_SECONDS = 2.0
_OURS = {"history": (), "other_run": None, "last_run": None, "events": ()}


class ControllerView:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._controlled: Controlled | None = None
        self._has_plan = self._is_adopted = self._is_ours = False
        self._planned = asyncio.Event()
        self._ours: dict[str, Any] = dict(_OURS)

    async def follow(
        self, on_change: Callable[[], None], plan_again: Callable[[], None], *, for_a_person: bool
    ) -> None:
        """Until cancelled. A watcher needs to know only when the controller lets go."""

        def is_needed() -> bool:
            if self._reader.controller is None or self._is_ours:
                return False
            return for_a_person or (self._has_plan and not self._is_adopted)

        while True:
            await self._until(is_needed)
            await first_of(
                self._follow(on_change, plan_again), self._until(lambda: not is_needed())
            )

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._planned.clear()
            await self._planned.wait()

    async def _follow(self, on_change: Callable[[], None], plan_again: Callable[[], None]) -> None:
        """A cluster that does not answer is reported by the rest of the view."""
        connections = self._reader.connections
        while ref := self._reader.controller:
            with suppress(GitopsError):
                client = connections.get(ref.context)
                watches = connections.shared_watches(client)
                async with aclosing(follow_controlled(client, ref.key, watches)) as changes:
                    async for now in changes:
                        before, self._controlled = self._controlled, now
                        on_change()
                        if before and _planned_from(before) != _planned_from(now):
                            plan_again()
            await asyncio.sleep(_RETRY_SECONDS)

    def over(self, fields: dict[str, Any], *, is_running_here: bool) -> dict[str, Any]:
        """`fields` are news for the project's view."""
        self._ours |= {name: fields[name] for name in _OURS if name in fields}
        if plan := fields.get("plan"):
            self._has_plan, self._is_adopted = True, plan.controller is None
            self._is_ours = self._is_adopted and plan.last_synced is not None
            self._planned.set()
        own, ours = None if self._is_adopted else self._controlled, self._ours
        if own is None:
            return fields | ours | {"controller": None}
        theirs, last, history = own.run, ours["last_run"], joined_history(own, ours["history"])
        is_alive = own.is_running and not is_running_here
        is_later = (
            theirs
            and not own.is_running
            and (last is None or theirs.started > _end_of(ours["history"]))
        )
        when = history[0].finished if history else 0.0
        errors = (ClusterEvent(own.key, True, own.tool_name, text, 1, when) for text in own.errors)
        return fields | {
            "controller": replace(own, body={}),
            "history": history,
            "other_run": ours["other_run"] or (theirs if is_alive else None),
            "last_run": theirs if is_later else last,
            "events": (*errors, *ours["events"]),
        }


def _end_of(history: tuple[SyncRecord, ...]) -> float:
    return history[0].finished if history else 0.0


def _planned_from(own: Controlled | None) -> object:
    return own and (own.tracked, own.revision, own.errors, own.is_running, own.body.get("spec"))
