"""The checks of Jenkins controllers, their repairs, and a restart."""

from __future__ import annotations

import contextlib
from functools import partial

from core.approval.grant import Approval
from core.jenkins.values import ControllerReport, JenkinsAction, JenkinsView
from core.model.errors import ClusterError, GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.operations.operation import Operation
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.sync.run import Run, as_single_task
from core.sync.run_options import RunOptions

_LONGEST_WAIT_SECONDS = 86400.0


def project_for_jenkins(workspace: Workspace) -> Project:
    """Any project will do, provided that they all mean the same cluster. Nothing is built."""
    projects = workspace.projects
    if len({each.reader.jenkins_client for each in projects}) > 1:
        raise GitopsError("the config's projects differ in context; use --project or --context")
    with contextlib.suppress(ClusterError):  # the search for controllers reports it
        projects[0].connect()
    projects[0].reader.namespaces = [each.reader.jenkins_namespace for each in projects]
    return projects[0]


async def check_controllers(project: Project, name: str | None) -> JenkinsView:
    return await project.reader.jenkins.inspect(name)


class JenkinsOperation(Operation[JenkinsAction]):
    wait_for_builds = False

    @classmethod
    async def prepare(
        cls, project: Project, controller: ControllerReport, action: str, *, follows: bool = True
    ) -> JenkinsOperation:
        """`action` is "restart", or the id of a check that offers a repair."""
        proposed = await project.reader.jenkins.propose(controller, action)
        if controller.key:
            await project.read_protection(controller.namespace)
        return cls(project, proposed if follows else replace(proposed, follows=False))

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        controller = self.write.controller
        key = controller.key or ObjectKey("", "Jenkins", controller.namespace, controller.name)
        job = partial(
            self.project.reader.jenkins.perform,
            self.write,
            wait_for_builds=self.wait_for_builds,
            timeout=min(self.project.deadline(options).left, _LONGEST_WAIT_SECONDS),
        )
        return await as_single_task(run, key, job)
