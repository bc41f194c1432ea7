"""`suspend` and `resume`: a controller's automatic syncs of one project."""

from __future__ import annotations

from core.approval.grant import Approval
from core.approval.store import FREEZE, read_cluster_freeze, read_freeze
from core.cluster.client import Client
from core.controllers.requests import set_suspended
from core.controllers.values import Controlled, ControllerRef
from core.model.errors import GitopsError, Refused
from core.model.keys import dig
from core.operations.meant import controller_of_folder
from core.operations.operation import Operation
from core.operations.project import Project
from core.plan.values import RecordChange
from core.records.writing import read_record
from core.sync.run import Run
from core.sync.run_options import RunOptions


class Suspend(Operation[RecordChange]):
    """Or its undoing, `resume`."""

    deploys = False

    def __init__(self, project: Project, own: Controlled, home: Client, *, resumes: bool) -> None:
        title = f"{'Resume' if resumes else 'Suspend'} {own}"
        if resumes:
            impact = [f"{own.tool_name} deploys whatever Git has by itself again, with no approval"]
        else:
            impact = [f"{own.tool_name} deploys nothing by itself until it is resumed"]
            impact += ["the run under way goes on"] * own.is_running
            for owner in dig(own.body, "metadata", "ownerReferences") or ():
                impact.append(f"its {owner['kind']} {owner['name']} may undo this")
        super().__init__(project, RecordChange(project.context, title, tuple(impact)))
        self._own, self._home, self._resumes = own, home, resumes

    @classmethod
    async def prepare(cls, project: Project, *, resumes: bool) -> Suspend | str:
        """In words, why there is nothing to do. Raises for a project without a controller."""
        reader = project.reader
        own = (
            await reader.controlled() if reader.controller else await controller_of_folder(project)
        )
        if own is None or own.tool == "helm":
            raise NoController(f"no Argo CD or Flux deploys {project.view.name}")
        if not (own.is_suspended if resumes else own.is_automatic):
            if own.is_suspended or own.is_automatic:
                return f"{own} is {'not suspended' if resumes else 'suspended already'}"
            return f"{own} has no automatic sync"
        if not (reader.project.found and reader.project.found.no_cluster):
            project.connect()
            await _heed_rules(project, resumes=resumes)
        ref = reader.controller or ControllerRef(reader.project.context, own.key)
        return cls(project, own, reader.connections.get(ref.context), resumes=resumes)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        await set_suspended(self._home, self._own, suspended=not self._resumes)
        return f"{self._own} is {'resumed' if self._resumes else 'suspended'}"


class NoController(GitopsError):
    pass


async def _heed_rules(project: Project, *, resumes: bool) -> None:
    """To resume is to let it deploy, which a freeze by hand forbids."""
    reader = project.reader
    key = (await reader.inventory_ref()).key(FREEZE)
    await project.read_protection(key.namespace)
    if resumes:
        record = await read_record(reader.client, key)
        whole = (await reader.registry(key.namespace)).cluster_freeze_records(key.namespace)
        for freeze in filter(None, (read_freeze(record), *map(read_cluster_freeze, whole))):
            if freeze.holds_at(reader.client.transport.server_time()):
                raise Refused(f"frozen by {freeze.who}: {freeze.reason}; lift that first")
