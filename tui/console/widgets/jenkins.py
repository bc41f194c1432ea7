"""Each Jenkins controller with its checks: verdict, evidence and remedy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from core.jenkins.values import CheckResult, ControllerReport, Verdict
from tui.console.last_seen import LastSeen
from tui.console.state.project_status import ProjectStatus
from tui.console.widgets.views import ListView
from tui.presentation.lines import Line, prose, spread, wrap
from tui.presentation.signs import VERDICTS


class Finding(NamedTuple):
    controller: ControllerReport
    check: CheckResult | None = None  # None: the controller's own row


class Fold(NamedTuple):
    """Stands for a controller's checks that pass or do not apply."""

    controller: ControllerReport


Row = Finding | Fold | str


def _urgency(check: CheckResult) -> int:
    return {Verdict.OK: 2, Verdict.SKIP: 1}.get(check.verdict, 0)


def _is_routine(check: CheckResult) -> bool:
    return check.verdict is Verdict.OK or (check.verdict is Verdict.SKIP and not check.unchecked)


class JenkinsPane(ListView[Row]):
    title = "Jenkins"
    takes_focus = True

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self._unfolded: frozenset[str] = frozenset()
        self._seen = LastSeen()

    @property
    def finding(self) -> Finding | None:
        row = self.current
        if isinstance(row, Fold):
            return Finding(row.controller)
        return row if isinstance(row, Finding) else None

    @property
    def on_fold(self) -> bool:
        return isinstance(self.current, Fold)

    def toggle_fold(self) -> None:
        if finding := self.finding:
            if finding.check and _is_routine(finding.check):
                self.cursor = self.rows.index(Fold(finding.controller))
            self._unfolded ^= {finding.controller.title}
            self.update()

    def search(self, text: str) -> None:
        self.needle = text.lower()
        self.update()
        super().search(text)

    def update(self) -> None:
        view = self.status.jenkins
        if view and self._seen.changed(view, self._unfolded, self.needle):
            rows = [row for controller in view.controllers for row in self._rows_of(controller)]
            self.set_rows([*rows, *view.messages] if rows else [])

    def _rows_of(self, controller: ControllerReport) -> Iterator[Row]:
        checks = sorted(controller.checks, key=_urgency)
        yield Finding(controller)
        yield from (Finding(controller, check) for check in checks if not _is_routine(check))
        if routine := [Finding(controller, check) for check in checks if _is_routine(check)]:
            yield Fold(controller)
            yield from filter(self._is_listed, routine)

    def _is_listed(self, row: Finding) -> bool:
        """A search sees into the fold, and the row under the cursor is never taken away."""
        return (
            row.controller.title in self._unfolded
            or (bool(self.needle) and self.is_stop(row))
            or (self.current is not None and self.identity(row) == self.identity(self.current))
        )

    def identity(self, row: Row) -> Hashable:
        if isinstance(row, str):
            return row
        if isinstance(row, Fold):
            return (row.controller.title,)
        return row.controller.title, row.check and row.check.id

    def is_stop(self, row: Row) -> bool:
        if self.needle:
            return super().is_stop(row)
        check = row.check if isinstance(row, Finding) else None
        return check is not None and check.verdict not in (Verdict.OK, Verdict.SKIP)

    def empty(self, width: int) -> list[Line]:
        view = self.status.jenkins
        text = "\n".join(view.messages) if view else "Looking for Jenkins controllers…"
        return prose(text or "No Jenkins controller was found.", width, "dim")

    def draw(self, row: Row, width: int) -> list[Line]:
        if isinstance(row, str):
            return prose(row, width, "dim")
        if isinstance(row, Fold):
            return [self._fold_line(row.controller)]
        controller, check = row
        if check is None:
            role = VERDICTS[controller.verdict]
            how = controller.installed_by + ", simulated" * controller.simulated
            left = [(controller.title, "title"), (f" ({how})", "dim")]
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

    def _fold_line(self, controller: ControllerReport) -> Line:
        tally = Counter(check.verdict for check in controller.checks if _is_routine(check))
        words = {Verdict.OK: "passed", Verdict.SKIP: "skipped"}
        counts = ", ".join(f"{tally[each]} {word}" for each, word in words.items() if tally[each])
        verb = "folds" if controller.title in self._unfolded else "lists"
        return [(f" = {counts}  ", "dim"), (self.status.keys["open"], "key"), (f" {verb}", "dim")]
