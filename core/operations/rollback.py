"""Going back in an incident: to which run, and over whose stuck sync."""

from __future__ import annotations

from contextlib import suppress

from core.approval.grant import grant_covered
from core.model.errors import GitopsError
from core.operations.operation import Approval, Flags, Operation, Requirements, Run
from core.operations.sync import Sync
from core.plan.values import Plan, RecordChange
from core.records.past_syncs import last_good_before, rollback_target
from core.records.values import SyncRecord
from core.session.values import ProjectView
from core.sync.run_options import RunOptions


def last_good(view: ProjectView) -> SyncRecord | None:
    """A run that has not ended is not in the history, and is the one to undo."""
    if view.other_run and view.other_run.what == "sync":
        return last_good_before(view.history, view.other_run.commit)
    with suppress(GitopsError):
        return rollback_target(view.history)
    return None


class AbortAndRollBack(Operation[Plan]):
    """The rollback's plan is made again once the other run has ended, and must be the same."""

    def __init__(self, abort: Operation[RecordChange], rollback: Sync) -> None:
        super().__init__(rollback.project, rollback.plan)
        self._abort, self._rollback = abort, rollback

    def requirements(self, flags: Flags | None = None) -> Requirements:
        return self._rollback.requirements(flags)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        # An abort asks for no name that the rollback has not asked for.
        aborting = self._abort.run(grant_covered(self._abort.requirements()))
        await run.unless_stopped(aborting.result())
        return await self._rollback._perform(run, approval, options)
