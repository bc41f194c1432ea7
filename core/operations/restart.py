"""`restart` of a workload."""

from __future__ import annotations

from functools import partial

from core.approval.grant import Approval
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.operations.operation import Operation
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.plan.values import RestartPlan
from core.sync.restart import plan_restart, restart, workload_key
from core.sync.run import Run, as_single_task
from core.sync.run_options import RunOptions


class Restart(Operation[RestartPlan]):
    @classmethod
    async def prepare(cls, project: Project, key: ObjectKey) -> Restart:
        project.connect()
        plan = await plan_restart(project.reader.client, key)
        await project.read_protection(key.namespace, plan.owner)
        return cls(project, plan)

    @classmethod
    async def prepare_named(cls, workspace: Workspace, name: str) -> Restart:
        """From KIND/NAME. Any project will do, provided that they all mean the same place."""
        if len({(each.reader.client, each.reader.namespace) for each in workspace.projects}) > 1:
            raise GitopsError("the config's projects differ in context or namespace; use --project")
        project = workspace.projects[0]
        return await cls.prepare(project, workload_key(name, project.reader.namespace))

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        reader = self.project.reader
        deadline = self.project.deadline(options) if options.wait else None
        job = partial(restart, reader.client, self.write, reader.health_reader(), deadline)
        return await as_single_task(run, self.write.key, job)
