"""Approval of a rollback, which may first end somebody else's run."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

from core.model.errors import GitopsError
from core.model.text import counted
from core.operations.abort import Abort
from core.operations.operation import Operation
from core.operations.plan import back_to
from core.operations.rollback import AbortAndRollBack
from core.operations.sync import Sync
from core.plan.values import Action, Options, RecordChange
from core.records.values import SyncRecord
from core.source.values import Commit
from core.sync.events import Outcome
from tui.console.screens.dialogs.confirm import Choice
from tui.console.screens.dialogs.sync import Review, Scope, SyncDialog
from tui.console.state.project import ProjectState
from tui.presentation.lines import Line, labelled


class RollbackDialog(SyncDialog):
    commits_title = "Commits that it undoes"

    def __init__(self, target: ProjectState, record: SyncRecord) -> None:
        super().__init__(target, back_to(record, Options()), Scope())
        self.caption += f" to {record.what} #{record.number}"
        self._record = record
        self._abort: Operation[RecordChange] | None = None

    async def look(self) -> Review:
        self._abort = None
        if self.status.others_run:
            self._abort = await Abort.prepare(self.project, "to roll back")
        review = await super().look()
        if self._abort and not review.sync.awaits_signatures:
            self.verb = "abort it and roll back"
        return review

    async def commits_of(self, sync: Sync) -> tuple[Commit, ...]:
        with suppress(GitopsError):
            return await sync.commits_undone()
        return ()

    def about_commits(self, count: int) -> str:
        return f", which undoes {counted(count, 'commit')}"

    def head(self, width: int) -> list[Line]:
        lines, record = super().head(width), self._record
        if record.outcome is not Outcome.SUCCEEDED or record.partial:
            how = "was partial" if record.outcome is Outcome.SUCCEEDED else f"{record.outcome}"
            said = f"That {record.what} {how}: {record.message.partition(chr(10))[0]}"
            lines += labelled("Warning", [(said.removesuffix(": "), "bad")], width)[:2]
        if self._abort:
            lines += labelled("First", [(self._abort.write.title, "bad")], width)
        return lines

    def choices(self, found: Review) -> list[Choice]:
        hooks = Choice("run hooks", self.options.hooks, partial(self.flip, "hooks"))
        offered = bool(found.plan.counts[Action.HOOK]) or not self.options.hooks
        return [hooks] * offered + super().choices(found)

    def operation(self, found: Review) -> Operation[Any]:
        return AbortAndRollBack(self._abort, found.sync) if self._abort else found.sync
