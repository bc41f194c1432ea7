"""`abort`: ends a project's run, whoever's it is."""

from __future__ import annotations

import msgspec

from core.approval.grant import Approval
from core.cluster.client import Client
from core.model.errors import Refused
from core.model.keys import Json
from core.model.resources import CONFIG_MAPS
from core.model.times import format_time
from core.operations.operation import Operation
from core.operations.project import Project
from core.plan.values import RecordChange
from core.records.actor import this_user
from core.records.history import add_to_history
from core.records.inventory_ref import InventoryRef
from core.records.lock import Lock
from core.records.run_record import RunRecord, unfinished_run
from core.records.values import SyncDetails, SyncRecord
from core.records.writing import write_record
from core.sync.events import Outcome
from core.sync.run import Run
from core.sync.run_options import RunOptions


class Abort(Operation[RecordChange]):
    deploys = False

    def __init__(
        self, project: Project, inventory_ref: InventoryRef, run: RunRecord, reason: str
    ) -> None:
        title = f"Abort the {run.what} of {project.view.name} by {run.who}"
        impact = (
            f"it began at {format_time(run.started)}, with {(run.commit or 'files')[:7]}",
            "what it has written stays, and no watcher starts that commit again",
        )
        super().__init__(project, RecordChange(project.context, title, impact))
        self.is_alive = run.shared(project.reader.client.transport.server_time()).alive
        self._inventory_ref, self._run, self._reason = inventory_ref, run, reason

    @classmethod
    async def prepare(cls, project: Project, reason: str = "") -> Abort | None:
        """None when no run is under way, or waits to be resumed."""
        project.connect()
        inventory_ref = await project.reader.inventory_ref()
        run = unfinished_run(await _record(project, inventory_ref, "run"))
        return cls(project, inventory_ref, run, reason) if run else None

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        project, inventory_ref = self.project, self._inventory_ref
        by = ": ".join(filter(None, (this_user(), self._reason)))
        if not self._is_it(unfinished_run(await _record(project, inventory_ref, "run"))):
            raise Refused("that run has ended by itself")
        lock = Lock(project.reader.client, inventory_ref, run.stop_with)
        try:
            await run.unless_stopped(lock.take_from_holder(by))
            live = await _record(project, inventory_ref, "run")
            if live and (left := unfinished_run(live)) and self._is_it(left):
                await self._close(project.reader.client.fenced(lock.fence), live, left, by)
        finally:
            await lock.release()
        return f"the {self._run.what} by {self._run.who} is aborted"

    def _is_it(self, run: RunRecord | None) -> bool:
        return run is not None and (run.id, run.started) == (self._run.id, self._run.started)

    async def _close(self, client: Client, live: Json, left: RunRecord, by: str) -> None:
        """Its runner is dead, or did not react, so nobody else will record its end."""
        inventory_ref = self._inventory_ref
        entry = SyncRecord(
            number=0,
            what=left.what,
            who=left.who,
            started=left.started,
            finished=client.transport.server_time(),
            outcome=Outcome.ABORTED,
            message=f"aborted by {by}",
            commit=left.commit,
            ref=None,
            restorable=False,
            partial=False,
            counts={},
            details=SyncDetails(left.content),
        )
        history = await _record(self.project, inventory_ref, "history")
        await add_to_history(client, inventory_ref, history, entry)
        left.finished = True
        data = live["data"] | {"run": msgspec.json.encode(left).decode()}
        body = inventory_ref.record(inventory_ref.key("run"), CONFIG_MAPS, live, data=data)
        await write_record(client, CONFIG_MAPS, body, live)


async def _record(project: Project, inventory_ref: InventoryRef, part: str) -> Json | None:
    key = inventory_ref.key(part)
    return await project.reader.client.get(CONFIG_MAPS, key.namespace, key.name)
