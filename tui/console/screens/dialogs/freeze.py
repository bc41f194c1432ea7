"""Asks for a freeze's reason and length, and for approval to set or lift it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from core.config.durations import parse_duration
from core.model.text import counted
from core.operations.freeze import FreezeCluster, LiftFreeze, SetFreeze
from core.operations.together import Together
from tui.console.background import Say
from tui.console.screens.dialogs.ask import Ask, a_reason
from tui.console.screens.dialogs.changes import Change, ChangeDialog
from tui.console.screens.dialogs.confirm import Choice
from tui.console.state.project import ProjectState
from tui.presentation.gate import frozen
from tui.presentation.lines import Line, labelled
from tui.presentation.times import clock


def _named(targets: Sequence[ProjectState]) -> str:
    return counted(len(targets), "project") if targets[1:] else targets[0].status.view.name


class FreezeDialog(ChangeDialog):
    """Without a reason, it lifts the freeze."""

    def __init__(
        self, targets: Sequence[ProjectState], reason: str | None, seconds: float | None, say: Say
    ) -> None:
        caption = "Set a freeze" if reason else "Lift a freeze"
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
