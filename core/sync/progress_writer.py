"""Keeps the run record current while a run goes on."""

from __future__ import annotations

import asyncio
import contextlib

from core.cluster.client import Client
from core.concurrency import wait_for_event
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json
from core.model.resources import CONFIG_MAPS
from core.model.structs import replace
from core.plan.values import Plan
from core.records.inventory_ref import InventoryRef
from core.records.lock import HEARTBEAT_SECONDS
from core.records.run_record import RunDetails, RunRecord, StepDetails
from core.records.values import SharedTask
from core.records.writing import Overtaken, read_record, write_record
from core.sync.events import RunEvent
from core.sync.progress import RunProgress

_SHORTEST_GAP_SECONDS = 0.5
_LONGEST_MESSAGE = 300
_DETAILS_BYTES = 200_000  # of a ConfigMap's megabyte


class ProgressWriter:
    def __init__(
        self,
        client: Client,
        inventory_ref: InventoryRef,
        live: Json | None,
        record: RunRecord,
        plan: Plan,
    ) -> None:
        self.record = record
        self.so_far = RunProgress(plan)
        self._client = client
        self._inventory_ref = inventory_ref
        self._live = live
        self._writing = asyncio.Lock()
        self._changed = asyncio.Event()

    def note(self, event: RunEvent) -> None:
        self.so_far.note(event, self._client.transport.server_time())
        self._changed.set()

    async def save(self) -> None:
        async with self._writing:
            key, data = self._inventory_ref.key("run"), self._data()
            for last_try in (False, True):
                body = self._inventory_ref.record(key, CONFIG_MAPS, self._live, data=data)
                try:
                    self._live = await write_record(self._client, CONFIG_MAPS, body, self._live)
                    return
                except Overtaken:  # by a write of ours that was cancelled: we hold the lock
                    if last_try:
                        raise
                    self._live = await read_record(self._client, key)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SHORTEST_GAP_SECONDS)
            await wait_for_event(self._changed, HEARTBEAT_SECONDS)
            self._changed.clear()
            with contextlib.suppress(ClusterError):  # the run meets the same fault, and reports it
                await self.save()

    def _data(self) -> dict[str, str]:
        record, tallies = self.record, self.so_far.tallies()
        steps = [tally.step for tally in tallies]
        record.heartbeat = self._client.transport.server_time()
        record.current = steps.index(self.so_far.current) if self.so_far.current else None
        record.steps = [
            (t.step.phase, t.step.wave, t.total, t.done, t.waiting_for[:_LONGEST_MESSAGE])
            for t in tallies
        ]
        details = [StepDetails(tuple(map(_brief, t.tasks)), t.started, t.ended) for t in tallies]
        stored = fast_json.dumps(RunDetails(details, self.so_far.paused))
        data = {"run": fast_json.dumps(record).decode()}
        return data | {"details": stored.decode()} if len(stored) < _DETAILS_BYTES else data


def _brief(task: SharedTask) -> SharedTask:
    return replace(task, message=task.message.partition("\n")[0][:_LONGEST_MESSAGE])
