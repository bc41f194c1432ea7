"""`freeze`, and its lifting."""

from __future__ import annotations

from core.approval.grant import Approval
from core.approval.store import FREEZE, read_freeze, set_freeze
from core.approval.values import Freeze
from core.model.resources import CONFIG_MAPS
from core.model.times import format_time
from core.operations.operation import Operation
from core.operations.project import Project
from core.plan.values import RecordChange
from core.records.history import post_event
from core.records.inventory_ref import InventoryRef
from core.records.lock import this_user
from core.sync.run import Run
from core.sync.run_options import RunOptions


class SetFreeze(Operation[RecordChange]):
    deploys = False

    def __init__(self, project: Project, inventory_ref: InventoryRef, freeze: Freeze) -> None:
        until = format_time(freeze.until) if freeze.until else "it is lifted"
        title = f"Freeze {project.view.name}"
        super().__init__(project, RecordChange(project.context, title, (f"frozen until {until}",)))
        self._inventory_ref, self._freeze = inventory_ref, freeze

    @classmethod
    async def prepare(cls, project: Project, reason: str, seconds: float | None) -> SetFreeze:
        project.connect()
        transport, inventory_ref = (
            project.reader.client.transport,
            await project.reader.inventory_ref(),
        )
        await transport.request("GET", "/version")  # so that the server's time is known
        until = transport.server_time() + seconds if seconds else None
        return cls(project, inventory_ref, Freeze(reason, until, this_user()))

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        client, freeze = self.project.reader.client, self._freeze
        await set_freeze(client, self._inventory_ref, freeze)
        said = f"by {freeze.who}: {freeze.reason}"
        await post_event(client, self._inventory_ref, None, "Frozen", said, warning=True)
        return self.write.impact[0]


class LiftFreeze(Operation[RecordChange]):
    deploys = False

    @classmethod
    async def prepare(cls, project: Project) -> LiftFreeze:
        project.connect()
        return cls(
            project, RecordChange(project.context, f"Lift the freeze of {project.view.name}")
        )

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        client, inventory_ref = (
            self.project.reader.client,
            await self.project.reader.inventory_ref(),
        )
        key = inventory_ref.key(FREEZE)
        if not read_freeze(await client.get(CONFIG_MAPS, key.namespace, key.name)):
            return "no freeze was set"
        await set_freeze(client, inventory_ref, None)
        said = f"by {this_user()}"
        await post_event(client, inventory_ref, None, "FreezeLifted", said, warning=False)
        return "the freeze is lifted"
