"""Each Jenkins controller with its checks: verdict, evidence and remedy."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from core.model.jenkins import CheckResult, ControllerReport, Verdict
from tui.presentation.signs import VERDICTS
from tui.project_status import ProjectStatus
from tui.widgets.lines import Line, prose, spread, wrap
from tui.widgets.viewport import ListView, Watch


class Finding(NamedTuple):
    controller: ControllerReport
    check: CheckResult | None = None  # None: the controller's own row


def _urgency(check: CheckResult) -> int:
    return {Verdict.OK: 2, Verdict.SKIP: 1}.get(check.verdict, 0)


class JenkinsPane(ListView[Finding | str]):
    title = "Jenkins"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self._watch = Watch()

    @property
    def finding(self) -> Finding | None:
        return self.current if isinstance(self.current, Finding) else None

    def update(self) -> None:
        view = self.status.jenkins
        if view and self._watch.changed(view):
            found = [
                Finding(controller, check)
                for controller in view.controllers
                for check in (None, *sorted(controller.checks, key=_urgency))
            ]
            self.set_rows([*found, *view.messages] if found else [])

    def identity(self, row: Finding | str) -> Hashable:
        if isinstance(row, str):
            return row
        return row.controller.namespace, row.controller.name, row.check and row.check.id

    def is_stop(self, row: Finding | str) -> bool:
        if self.needle:
            return super().is_stop(row)
        check = None if isinstance(row, str) else row.check
        return check is not None and check.verdict not in (Verdict.OK, Verdict.SKIP)

    def empty(self, width: int) -> list[Line]:
        view = self.status.jenkins
        text = "\n".join(view.messages) if view else "Looking for Jenkins controllers…"
        return prose(text or "No Jenkins controller was found.", width, "dim")

    def draw(self, row: Finding | str, width: int) -> list[Line]:
        if isinstance(row, str):
            return prose(row, width, "dim")
        controller, check = row
        if check is None:
            role = VERDICTS[controller.verdict]
            name = "/".join(filter(None, (controller.namespace, controller.name)))
            how = controller.installed_by + ", simulated" * controller.simulated
            left = [(name, "title"), (f" ({how})", "dim")]
            head = spread(left, [(f" {controller.verdict.upper()}", role)], width)
            return [head, *prose(controller.summary, width, role)]
        verdict = [(f" {check.verdict:5}", VERDICTS[check.verdict])]
        if check.verdict is Verdict.OK:  # one line each, so that what is wrong stands out
            return [[*verdict, (check.id, ""), (f"  {check.evidence}", "dim")]]
        lines = [[*verdict, (check.id, "title")], *prose(check.evidence, width, "", 6)]
        if check.remedy:
            lines += wrap([(check.remedy, "accent")], width, [("    → ", "accent")])
        if check.repairable and not self.status.view.read_only:
            lines += prose(f"{self.status.keys['repair']} offers a repair.", width, "key", 6)
        return lines
