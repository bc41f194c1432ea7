"""What `capture` and `promote` share: they write to the work tree, and to no cluster."""

from __future__ import annotations

import asyncio

from core.approval.grant import Approval
from core.approval.requirements import Flags, Policy, Requirements
from core.edit.values import EditPlan
from core.edit.work_tree import write
from core.model.structs import replace
from core.model.text import counted
from core.operations.operation import Operation
from core.sync.run import Run
from core.sync.run_options import RunOptions


class FileEdits(Operation[EditPlan]):
    deploys = False

    def __init__(self, plan: EditPlan, *, commit: bool) -> None:
        self.write, self.commits = plan, commit

    def requirements(self, flags: Flags | None = None) -> Requirements:
        refusals = tuple(
            f"{each.name} has uncommitted changes, which the commit would take along"
            for each in self.write.files
            if self.commits and each.has_other_changes
        )
        return replace(super().requirements(flags), refusals=refusals)

    def _policy(self, flags: Flags | None) -> Policy:
        """A cluster's rules hold when the edit is synced."""
        return Policy(flags=flags)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        # In a thread, which neither Ctrl-C nor an abort can end half way.
        commit = await asyncio.to_thread(write, self.write, commit=self.commits)
        edited = f"{counted(len(self.write.files), 'file')} edited"
        return (
            f"{edited}, and committed as {commit[:7]}" if commit else f"{edited}, and not committed"
        )
