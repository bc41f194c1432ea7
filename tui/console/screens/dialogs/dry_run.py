"""The server's verdict on each object. It changes nothing."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import BindingType

from core.model.keys import ObjectKey
from core.operations.sync import Sync
from core.plan.values import Action, Options, Plan, Task
from tui.console.screens.dialogs.dialog import Reading
from tui.console.screens.dialogs.lookup import Lookup
from tui.console.state.project import ProjectState
from tui.console.text.bars import hints
from tui.console.text.plan_lines import task_lines
from tui.console.text.summary import bullets
from tui.presentation.lines import Line, joined, labelled, sections
from tui.presentation.plan import in_console

_VERDICTS = {"rejected": "bad", "not checked": "warning", "accepted": "good"}


def _verdict(task: Task) -> str:
    if task.action is Action.BLOCKED:
        return "rejected"
    return "accepted" if task.server_checked else "not checked"


class DryRunDialog(Lookup[Plan]):
    BINDINGS: ClassVar[list[BindingType]] = [*Reading.BINDINGS]

    waiting = "Asking the server about each object"
    gives_way = True

    def __init__(self, target: ProjectState, only: tuple[ObjectKey, ...]) -> None:
        super().__init__(f"Dry-run of {target.status.view.name}: nothing is changed", target)
        self._only = only
        self._by_verdict: dict[str, list[Task]] = {}

    async def look(self) -> Plan:
        options = self.project.with_its_deployer(Options(only=self._only))
        plan = (await Sync.prepare(self.project, options, verify=True)).plan
        sent = [task for task in plan.tasks if task.action not in (Action.PRUNE, Action.KEEP)]
        sent.sort(key=lambda task: task.action is Action.UNCHANGED)
        self._by_verdict = {v: [task for task in sent if _verdict(task) == v] for v in _VERDICTS}
        return plan

    def head(self, width: int) -> list[Line]:
        lines = super().head(width)
        if self.found:
            found = self._by_verdict
            tally = ([(f"{len(found[v])} {v}", role)] for v, role in _VERDICTS.items() if found[v])
            lines += labelled("Revision", [(str(self.found.revision), "accent")], width)
            lines += labelled("Server", joined(tally, ", ") or [("nothing to check", "")], width)
        return lines

    def describe(self, found: Plan, width: int) -> list[Line]:
        def listed(tasks: list[Task]) -> list[Line]:
            return [line for task in tasks for line in task_lines(task, width, notes=True)]

        rejected, unchecked, accepted = (
            (verdict.capitalize(), f"title {role}", listed(self._by_verdict[verdict]))
            for verdict, role in _VERDICTS.items()
        )
        leaving = [task for task in found.tasks if task.action in (Action.PRUNE, Action.KEEP)]
        return sections(
            (
                "In the way",
                "bad",
                bullets(map(in_console, found.obstacles + found.dangers), width, "bad", "!"),
            ),
            rejected,
            unchecked,
            ("No longer in Git", "title", listed(leaving)),
            accepted,
        )

    def foot(self, width: int) -> list[Line]:
        status = self.status
        sync = [(status.keys["sync"], "sync…")] if self.found and not status.view.read_only else []
        return [hints([("Esc", "close"), *sync], width)]
