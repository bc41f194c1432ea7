"""One entry of the history, with its diff to the one before."""

from __future__ import annotations

from core.model.errors import as_failure
from core.records.values import SyncRecord
from tui.console.screens.dialogs.diffs import Changes, DiffsDialog
from tui.console.state.project import ProjectState
from tui.console.text.bars import rule
from tui.console.text.diff_layout import Style
from tui.console.text.history_lines import record_lines
from tui.console.text.summary import error_lines
from tui.presentation.lines import BLANK, Line, prose


class _Changes(Changes):
    titles = ("Before", "After")

    def __init__(self, target: ProjectState, record: SyncRecord, style: Style) -> None:
        super().__init__(style)
        self._target, self._record = target, record
        self._against: SyncRecord | None = None
        self._error: Exception | None = None
        self._read = False

    async def read(self) -> None:
        try:
            self._against, self.tasks = await self._target.project.inspector.changes_of(
                self._record
            )
        except Exception as error:
            self._error = error
        self._read = True

    def opening(self, width: int) -> list[Line]:
        record, against = self._record, self._against
        lines = [*record_lines(record, self._target.status, width, 100), BLANK]
        if self._error:
            cause = error_lines(as_failure(self._error), width)
            return [*lines, *prose("? Its diff cannot be made", width, "warning"), *cause]
        if not self._read:
            return lines + prose("Building both commits…", width, "dim")
        title = f"Git against #{against.number}, {(against.commit or '')[:7]}" if against else "Git"
        lines.append(rule([(title, "title")], width))
        if not record.restorable or (against and not against.restorable):
            lines += prose("What was not committed is not shown.", width, "warning")
        return lines + ([] if self.tasks else prose("The objects are the same.", width, "dim"))


class PastSyncDialog(DiffsDialog):
    gives_way = True

    def __init__(self, target: ProjectState, record: SyncRecord, style: Style) -> None:
        caption = f"{record.what.capitalize()} #{record.number}"
        super().__init__(caption, _Changes(target, record, style))
        self._target = target

    def keys(self) -> list[tuple[str, str]]:
        status = self._target.status
        back = [] if status.view.read_only else [(status.keys["rollback"], "roll back to it…")]
        return super().keys() + back
