"""Approval of a workload's restart, and of a Jenkins restart or repair."""

from __future__ import annotations

import asyncio

from core.jenkins.values import ControllerReport
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.operations.jenkins import JenkinsOperation
from core.operations.operation import Approval
from core.operations.restart import Restart
from tui.background import Background
from tui.dialogs.confirm import Checkbox, Confirm
from tui.panes.summary import bullets
from tui.presentation.lines import Line, prose
from tui.project_screen import ProjectScreen


class RestartDialog(Confirm[Restart]):
    verb = "restart"

    def __init__(self, screen: ProjectScreen, background: Background, key: ObjectKey) -> None:
        super().__init__(screen, background)
        self.title, self._key = f"Restart {key}", key
        self.look_again()

    async def look(self) -> Restart:
        return await Restart.prepare(self.project, self._key)

    def describe(self, found: Restart, width: int) -> list[Line]:
        lines = prose(f"A rolling restart of {found.write.key}. It causes no drift.", width)
        return lines + bullets(found.write.impact, width, "warning", "→")

    def operation(self, found: Restart) -> Restart:
        return found

    def start(self, found: Restart, approval: Approval) -> None:
        self.screen.began(found.run(approval))


class JenkinsDialog(Confirm[JenkinsOperation]):
    waiting = "Asking Jenkins"

    def __init__(
        self,
        screen: ProjectScreen,
        background: Background,
        target: ControllerReport | ObjectKey,
        action: str = "restart",
    ) -> None:
        super().__init__(screen, background)
        self._target, self._action = target, action
        self.verb = "restart" if action == "restart" else "repair"
        self.title = f"{self.verb.capitalize()} Jenkins {target.name}"
        self.wait_for_builds = True
        self.look_again()

    async def look(self) -> JenkinsOperation:
        return await JenkinsOperation.prepare(self.project, await self._controller(), self._action)

    async def _controller(self) -> ControllerReport:
        if isinstance(self._target, ControllerReport):
            return self._target
        self.screen.follow_jenkins()
        while (view := self.project.jenkins) is None:
            await asyncio.sleep(0.1)
        for controller in view.controllers:
            if controller.key == self._target:
                return controller
        raise GitopsError("\n".join((f"{self._target} is not in the cluster", *view.messages)))

    def describe(self, found: JenkinsOperation, width: int) -> list[Line]:
        return prose(found.write.title, width, "title") + bullets(
            found.write.impact, width, "warning", "→"
        )

    def operation(self, found: JenkinsOperation) -> JenkinsOperation:
        return found

    def _can_wait(self, found: JenkinsOperation) -> bool:
        return self._action == "restart" and found.write.running_builds is not None

    def switches(self, found: JenkinsOperation) -> list[Checkbox]:
        wait = Checkbox("wait for running builds", self.wait_for_builds, self._flip)
        return [wait] if self._can_wait(found) else []

    def _flip(self) -> None:
        self.wait_for_builds = not self.wait_for_builds

    def start(self, found: JenkinsOperation, approval: Approval) -> None:
        found.wait_for_builds = self.wait_for_builds and self._can_wait(found)
        self.screen.began(found.run(approval))
