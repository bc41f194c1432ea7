"""`freeze`, and its lifting."""

from __future__ import annotations

from core.approval.grant import Approval
from core.approval.store import (
    FREEZE,
    read_cluster_freeze,
    read_freeze,
    set_cluster_freeze,
    set_freeze,
)
from core.approval.values import Freeze
from core.cluster.client import for_each
from core.cluster.errors import ApiError
from core.model.errors import GitopsError
from core.model.times import format_time
from core.operations.operation import Operation
from core.operations.project import Project
from core.plan.values import RecordChange
from core.records.actor import this_user
from core.records.history import post_event
from core.records.inventory_ref import InventoryRef
from core.records.registry import WHOLE_CLUSTER, RecordedProject
from core.records.writing import read_record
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
        inventory_ref = await project.reader.inventory_ref()
        return cls(project, inventory_ref, await _freeze_from_now(project, reason, seconds))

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
        record = await read_record(client, inventory_ref.key(FREEZE))
        whole = read_cluster_freeze(record)
        holds = whole and whole.holds_at(client.transport.server_time())
        rest = "; the whole cluster is still frozen, until `freeze --all --lift`" if holds else ""
        if not read_freeze(record):
            return f"no freeze was set on it{rest}" if rest else "no freeze was set"
        await set_freeze(client, inventory_ref, None)
        said = f"by {this_user()}"
        await post_event(client, inventory_ref, None, "FreezeLifted", said, warning=False)
        return f"the freeze is lifted{rest}"


class FreezeCluster(Operation[RecordChange]):
    """`freeze --all`, or with no freeze its lifting. `project` is any one of the cluster."""

    deploys = False

    def __init__(self, project: Project, freeze: Freeze | None) -> None:
        until = format_time(freeze.until) if freeze and freeze.until else "it is lifted"
        said = f"every project is frozen until {until}" if freeze else "the freeze of all is lifted"
        title = f"{'Freeze' if freeze else 'Lift the freeze of'} all of {project.context}"
        super().__init__(project, RecordChange(project.context, title, (said,)))
        self._freeze = freeze

    @classmethod
    async def prepare(
        cls, project: Project, reason: str | None, seconds: float | None
    ) -> FreezeCluster:
        project.connect()
        return cls(project, await _freeze_from_now(project, reason, seconds) if reason else None)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        """Each project gets a copy: its watchers hear of that, and so do users who see no more."""
        reader, freeze = self.project.reader, self._freeze
        try:
            await set_cluster_freeze(reader.client, WHOLE_CLUSTER, freeze)
        except ApiError as error:
            raise GitopsError(
                f"--all takes the right to write ConfigMaps in kube-system: {error}"
            ) from None
        if not (registry := await reader.registry()).is_whole:
            raise GitopsError("--all takes the right to list the ConfigMaps of all namespaces")

        async def copy_to(project: RecordedProject) -> None:
            record = registry.by_key.get(project.inventory_ref.key(FREEZE))
            if read_cluster_freeze(record) != freeze:
                try:
                    await set_cluster_freeze(reader.client, project.inventory_ref, freeze)
                except ApiError as error:
                    if "being terminated" not in error.unmasked and error.status != 404:
                        raise

        await for_each(registry.projects, copy_to)
        return self.write.impact[0]


async def _freeze_from_now(project: Project, reason: str, seconds: float | None) -> Freeze:
    transport = project.reader.client.transport
    await transport.request("GET", "/version")  # so that the server's time is known
    return Freeze(reason, transport.server_time() + seconds if seconds else None, this_user())
