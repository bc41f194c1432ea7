"""Keeps the run record current while a run goes on."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import asdict

from core.cluster.client import Client
from core.cluster.records import Overtaken, write_record
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.events import RunEvent, RunStarted, StepStarted, TaskProgress, TaskState
from core.model.home import Home
from core.model.keys import Json, ObjectKey
from core.model.plan import Step
from core.model.resources import CONFIG_MAPS
from core.records.run_record import RunRecord
from core.sync.lock import HEARTBEAT_SECONDS

_SHORTEST_GAP_SECONDS = 0.5


class ProgressWriter:
    def __init__(self, client: Client, home: Home, live: Json | None, record: RunRecord) -> None:
        self.record = record
        self._client = client
        self._home = home
        self._live = live
        self._writing = asyncio.Lock()
        self._changed = asyncio.Event()
        self._totals: dict[Step, int] = {}
        self._done: dict[Step, int] = {}
        self._waits: dict[Step, dict[ObjectKey, str]] = {}

    def note(self, event: RunEvent) -> None:
        if isinstance(event, RunStarted):
            self._totals = {step: len(keys) for step, keys in event.steps}
        elif isinstance(event, StepStarted) and event.step in self._totals:
            self.record.current = list(self._totals).index(event.step)
        elif isinstance(event, TaskProgress):
            waits = self._waits.setdefault(event.step, {})
            if event.state is TaskState.WAITING:
                waits[event.key] = event.message
            else:
                waits.pop(event.key, None)
            if event.state in (TaskState.DONE, TaskState.SKIPPED):
                self._done[event.step] = self._done.get(event.step, 0) + 1
        self._changed.set()

    async def save(self) -> None:
        async with self._writing:
            self.record.heartbeat = self._client.transport.server_time()
            self.record.steps = [
                (step.phase, step.wave, total, self._done.get(step, 0), self._wait_of(step))
                for step, total in self._totals.items()
            ]
            key, data = (
                self._home.key("run"),
                {"run": fast_json.dumps(asdict(self.record)).decode()},
            )
            for last_try in (False, True):
                body = self._home.record(key, CONFIG_MAPS, self._live, data=data)
                try:
                    self._live = await write_record(self._client, CONFIG_MAPS, body, self._live)
                    return
                except Overtaken:  # by a write of ours that was cancelled: we hold the lock
                    if last_try:
                        raise
                    self._live = await self._client.get(CONFIG_MAPS, key.namespace, key.name)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SHORTEST_GAP_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            with contextlib.suppress(ClusterError):  # the run meets the same fault, and reports it
                await self.save()

    def _wait_of(self, step: Step) -> str:
        waits = self._waits.get(step, {}).items()
        return next((f"{key}: {message}"[:300] for key, message in waits), "")
