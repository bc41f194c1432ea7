"""Approval of what has no plan: an abort, a suspension, a shell, a port-forward."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence

from core.model.errors import GitopsError
from core.operations.abort import Abort
from core.operations.operation import Approval, Operation, Requirements
from core.operations.suspend import Suspend
from core.operations.together import Together
from core.plan.values import RecordChange
from tui.console.background import Say, say_result
from tui.console.screens.dialogs.confirm import Confirm
from tui.console.state.project import ProjectState
from tui.console.text.summary import bullets
from tui.presentation.lines import Line, labelled, prose

Change = Operation[RecordChange]


class ChangeDialog(Confirm[Together[Change]]):
    def __init__(
        self,
        caption: str,
        verb: str,
        target: ProjectState,
        prepare: Callable[[], Awaitable[Sequence[Change]]],
        say: Say,
    ) -> None:
        super().__init__(caption, target)
        self.verb, self._prepare, self.say = verb, prepare, say

    async def look(self) -> Together[Change]:
        return Together(self.caption, await self._prepare())

    def head(self, width: int) -> list[Line]:
        if self.found and self.found.write.context != self.status.view.context:
            return labelled("Contexts", [(self.found.write.context, "title")], width)
        return super().head(width)

    def describe(self, found: Together[Change], width: int) -> list[Line]:
        return [
            line
            for write in (each.write for each in found.operations)
            for line in prose(write.title, width, "title")
            + bullets(write.impact, width, "warning", "→")
        ]

    def needs(self, found: Together[Change]) -> Requirements:
        return found.requirements()

    def start(self, found: Together[Change], approval: Approval) -> None:
        runs = [each.run(granted) for each, granted in found.approvals(approval).items()]

        async def result() -> str:
            said = dict.fromkeys([await run.result() for run in runs])
            return "; ".join(text[:1].upper() + text[1:] for text in said)

        say_result(self.app, self.say, result)


class LocalDialog(ChangeDialog):
    """For an operation that needs this machine's terminal or port, which `then` provides."""

    def __init__(
        self,
        verb: str,
        target: ProjectState,
        make: Callable[[], Change],
        then: Callable[[Change, Approval], None],
    ) -> None:
        async def prepare() -> list[Change]:
            return [make()]

        super().__init__(verb.capitalize(), verb, target, prepare, lambda text, role: None)
        self._then = then

    def start(self, found: Together[Change], approval: Approval) -> None:
        for operation, granted in found.approvals(approval).items():
            self._then(operation, granted)


def abort_dialog(target: ProjectState, say: Say) -> ChangeDialog:
    async def prepare() -> list[Change]:
        if (abort := await Abort.prepare(target.project)) is None:
            raise GitopsError("that run has ended by itself")
        return [abort]

    return ChangeDialog("Abort a run", "abort", target, prepare, say)


def suspend_dialog(target: ProjectState, say: Say) -> ChangeDialog:
    """Or, for what is suspended, the one that resumes it."""
    own = target.status.view.controller
    verb = "resume" if own and own.is_suspended else "suspend"

    async def prepare() -> list[Change]:
        change = await Suspend.prepare(target.project, resumes=verb == "resume")
        if isinstance(change, str):
            raise GitopsError(change)
        return [change]

    return ChangeDialog(f"{verb.capitalize()} automatic syncs", verb, target, prepare, say)
