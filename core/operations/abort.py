"""`abort`: ends a project's run, whoever's it is."""

from __future__ import annotations

import msgspec

from core.approval.grant import Approval
from core.cluster.client import Client
from core.controllers.requests import end_operation
from core.controllers.values import Controlled
from core.model.errors import Refused, RunFailed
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
from core.records.writing import read_record, write_record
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
    async def prepare(cls, project: Project, reason: str = "") -> Abort | AbortOperation | None:
        """None when no run is under way, or waits to be resumed."""
        project.connect()
        client, inventory_ref = project.reader.client, await project.reader.inventory_ref()
        run = unfinished_run(await read_record(client, inventory_ref.key("run")))
        ours = cls(project, inventory_ref, run, reason) if run else None
        # A live run of ours ends its controller's operation too.
        if (
            not (ours and ours.is_alive)
            and (own := await project.reader.controlled())
            and own.is_running
        ):
            return AbortOperation(project, own)
        return ours

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        client, inventory_ref = self.project.reader.client, self._inventory_ref
        by = ": ".join(filter(None, (this_user(), self._reason)))
        if not self._is_it(unfinished_run(await read_record(client, inventory_ref.key("run")))):
            raise Refused("that run has ended by itself")
        lock = Lock(client, inventory_ref, run.stop_with)
        try:
            await run.unless_stopped(lock.take_from_holder(by))
            live = await read_record(client, inventory_ref.key("run"))
            if live and (left := unfinished_run(live)) and self._is_it(left):
                await self._close(client.fenced(lock.fence), live, left, by)
        finally:
            await lock.release()
        return f"the {self._run.what} by {self._run.who} is aborted"

    def _is_it(self, run: RunRecord | None) -> bool:
        return run is not None and (run.id, run.started) == (self._run.id, self._run.started)

    async def _close(self, client: Client, live: Json, left: RunRecord, by: str) -> None:
        """Its runner is dead, or did not react, so nobody else will record its end."""
        inventory_ref = self._inventory_ref
        entry = left.ended_by_another(
            client.transport.server_time(), Outcome.ABORTED, f"aborted by {by}"
        )
        history = await read_record(client, inventory_ref.key("history"))
        await add_to_history(client, inventory_ref, history, entry)
        left.finished = True
        data = live["data"] | {"run": msgspec.json.encode(left).decode()}
        body = inventory_ref.record(inventory_ref.key("run"), CONFIG_MAPS, live, data=data)
        await write_record(client, CONFIG_MAPS, body, live)


class AbortOperation(Operation[RecordChange]):
    """Ends an operation of Argo CD's, whoever asked for it."""

    deploys = False
    is_alive = True

    def __init__(self, project: Project, own: Controlled) -> None:
        if own.tool != "argo-cd" or own.run is None:
            remedy = "; `gitops-tui suspend` keeps it from starting another" * (own.tool == "flux")
            raise Refused(f"{own.tool_name} cannot be asked to end a run{remedy}")
        title = f"Abort the sync of {own} by {own.run.who}"
        impact = ["what it has written stays"]
        impact += ["automatic sync starts again with the next commit"] * own.is_automatic
        super().__init__(project, RecordChange(project.context, title, tuple(impact)))
        self._own = own

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        reader, key, operation = self.project.reader, self._own.key, self._own.body["operation"]
        assert reader.controller
        home = reader.connections.get(reader.controller.context)
        if not await run.unless_stopped(end_operation(home, key, lambda now: now == operation)):
            raise RunFailed(f"Argo CD was asked to end the sync of {key}, and has not yet")
        return f"the sync of {self._own} is aborted"
