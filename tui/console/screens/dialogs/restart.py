"""Approval of a workload's restart, and of a Jenkins restart or repair."""

from __future__ import annotations

import asyncio

from core.jenkins.values import ControllerReport
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.operations.jenkins import JenkinsOperation
from core.operations.operation import Approval, Requirements
from core.operations.restart import Restart
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.state.project import ProjectState
from tui.console.text.summary import bullets
from tui.presentation.lines import Line, prose


class RestartDialog(Confirm[Restart]):
    verb = "restart"

    def __init__(self, target: ProjectState, key: ObjectKey) -> None:
        super().__init__(f"Restart {key}", target)
        self._key = key

    async def look(self) -> Restart:
        return await Restart.prepare(self.project, self._key)

    def describe(self, found: Restart, width: int) -> list[Line]:
        lines = prose(f"A rolling restart of {found.write.key}. It causes no drift.", width)
        return lines + bullets(found.write.impact, width, "warning", "→")

    def needs(self, found: Restart) -> Requirements:
        return found.requirements()

    def start(self, found: Restart, approval: Approval) -> None:
        self.target.began(found.run(approval))


class JenkinsDialog(Confirm[JenkinsOperation]):
    waiting = "Asking Jenkins"

    def __init__(
        self,
        target: ProjectState,
        controller: ControllerReport | ObjectKey,
        action: str = "restart",
    ) -> None:
        self.verb = "restart" if action == "restart" else "repair"
        super().__init__(f"{self.verb.capitalize()} Jenkins {controller.name}", target)
        self._wanted_controller, self._action = controller, action
        self.wait_for_builds = True

    async def look(self) -> JenkinsOperation:
        return await JenkinsOperation.prepare(self.project, await self._controller(), self._action)

    async def _controller(self) -> ControllerReport:
        if isinstance(self._wanted_controller, ControllerReport):
            return self._wanted_controller
        self.project.follow_jenkins()
        while (view := self.project.jenkins) is None:
            await asyncio.sleep(0.1)
        for controller in view.controllers:
            if controller.key == self._wanted_controller:
                return controller
        raise GitopsError(
            "\n".join((f"{self._wanted_controller} is not in the cluster", *view.messages))
        )

    def describe(self, found: JenkinsOperation, width: int) -> list[Line]:
        return prose(found.write.title, width, "title") + bullets(
            found.write.impact, width, "warning", "→"
        )

    def needs(self, found: JenkinsOperation) -> Requirements:
        return found.requirements()

    def _can_wait(self, found: JenkinsOperation) -> bool:
        return self._action == "restart" and found.write.running_builds is not None

    def choices(self, found: JenkinsOperation) -> list[Choice]:
        wait = Choice("wait for running builds", self.wait_for_builds, self._flip)
        return [wait] if self._can_wait(found) else []

    def _flip(self) -> None:
        self.wait_for_builds = not self.wait_for_builds

    def start(self, found: JenkinsOperation, approval: Approval) -> None:
        found.wait_for_builds = self.wait_for_builds and self._can_wait(found)
        self.target.began(found.run(approval))
