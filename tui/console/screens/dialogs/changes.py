"""Approval of what has no plan: an abort, a freeze, a suspension, a shell, a port-forward."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from core.config.durations import parse_duration
from core.model.errors import GitopsError, as_failure
from core.model.text import counted
from core.operations.abort import Abort
from core.operations.freeze import FreezeCluster, LiftFreeze, SetFreeze
from core.operations.operation import Approval, Operation, Requirements, Run
from core.operations.suspend import Suspend
from core.operations.together import Together
from core.plan.values import RecordChange
from tui.console.background import in_background
from tui.console.screens.dialogs.ask import Ask, a_reason
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.state.project import ProjectState
from tui.console.text.summary import bullets
from tui.presentation.gate import frozen
from tui.presentation.lines import Line, labelled, prose
from tui.presentation.times import clock

Change = Operation[RecordChange]
Say = Callable[[str, str], None]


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
        in_background(self.app, partial(self._report, runs))

    async def _report(self, runs: list[Run]) -> None:
        try:
            said = dict.fromkeys([await run.result() for run in runs])
            self.say("; ".join(text[:1].upper() + text[1:] for text in said), "good")
        except Exception as error:
            self.say(str(as_failure(error)), "bad")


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


def _named(targets: Sequence[ProjectState]) -> str:
    return counted(len(targets), "project") if targets[1:] else targets[0].status.view.name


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


class FreezeDialog(ChangeDialog):
    """Without a reason, it lifts the freeze."""

    def __init__(
        self, targets: Sequence[ProjectState], reason: str | None, seconds: float | None, say: Say
    ) -> None:
        caption = f"{'Freeze' if reason else 'Lift the freeze of'} {_named(targets)}"
        super().__init__(caption, "freeze" if reason else "lift", targets[0], self._changes, say)
        self._targets, self._reason, self._seconds = targets, reason, seconds
        self._whole_cluster = False

    async def _changes(self) -> list[Change]:
        projects, reason, seconds = [t.project for t in self._targets], self._reason, self._seconds
        if self._whole_cluster:
            clusters = {project.context: project for project in projects}.values()
            return [await FreezeCluster.prepare(each, reason, seconds) for each in clusters]
        if reason:
            return [await SetFreeze.prepare(each, reason, seconds) for each in projects]
        return [await LiftFreeze.prepare(each) for each in projects]

    def head(self, width: int) -> list[Line]:
        lines = super().head(width)
        if self._reason:
            lines += labelled("Reason", [(self._reason, "")], width)
        elif freeze := self.status.freeze:
            said = frozen(freeze, partial(clock, now=self.status.now))
            lines += labelled("Now", [(said, "warning"), (f"  by {freeze.who}", "dim")], width)
        return lines

    def choices(self, found: Together[Change]) -> list[Choice]:
        return [Choice("the whole cluster", self._whole_cluster, self._flip)]

    def _flip(self) -> None:
        self._whole_cluster = not self._whole_cluster
        self.look_again()


def freeze_form(targets: Sequence[ProjectState], say: Say) -> Ask:
    def read(reason: str, length: str) -> Callable[[], object]:
        seconds = parse_duration(length) if length else None
        if seconds == 0:
            raise ValueError("A freeze lasts longer than that. Leave it empty for no end.")
        return partial(form.app.push_screen, FreezeDialog(targets, a_reason(reason), seconds, say))

    about = "No sync runs during a freeze, unless somebody breaks glass."
    fields = {"Reason": "such as: incident 4711", "For": "such as 2h; empty: until it is lifted"}
    form = Ask(f"Freeze {_named(targets)}", about, fields, read)
    return form
