"""Many plans as one operation: shown together, approved, and handed to the rollout."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from typing import Protocol

from core.approval.grant import Approval, require_approved_digests
from core.approval.requirements import Flags, require_runnable
from core.concurrency import stop
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.plan import Plans, answered
from core.operations.project import Project
from core.operations.rollout.turns import Ready, Rollout, RolloutListener
from core.operations.sync import Sync
from core.operations.workspace import Workspace, outcomes_of
from core.sync.open_freeze import record_open_freeze
from core.sync.run_options import RunOptions


class Reviewer(Protocol):
    """The person, or the script, behind a front end."""

    @property
    def can_be_asked(self) -> bool: ...

    async def show(
        self, syncs: Mapping[Project, Sync], failed: Mapping[Project, GitopsError]
    ) -> None: ...

    async def approve(self, sync: Sync, together: Sequence[Sync]) -> Approval:
        """Raises Refused for a no. If `together` is not empty, one answer may cover all of it."""

    def refused(self, project: Project, refusal: Refused) -> None: ...


class Batch:
    def __init__(
        self,
        workspace: Workspace,
        plans: Plans,
        flags: Flags | None,
        reviewer: Reviewer,
        run_options: RunOptions,
        listener: RolloutListener,
    ) -> None:
        """`flags` are a command line's; the console has none."""
        self._workspace, self._flags, self._reviewer = workspace, flags, reviewer
        self._plans, self._late = plans, dict(plans)
        self._rollout = Rollout(workspace, run_options, listener)

    async def review(self, *, dry_run: bool = False) -> None:
        """A question or a digest is about the whole fleet; --yes waits for no cluster."""
        may_ask = self._reviewer.can_be_asked and any(p.view.protected for p in self._plans)
        waits = dry_run or may_ask or not (self._flags and self._flags.yes)
        await self._admit(self._plans if waits else await answered(self._plans), dry_run)

    async def run(self) -> bool:
        """True when all that was approved succeeded."""
        admitting = asyncio.create_task(self._admit_the_late())
        try:
            went_well = await self._rollout.run()
            if admitting.done():
                admitting.result()
            return went_well
        finally:
            await stop([admitting, *self._plans.values()])

    def abort(self, resumable: bool) -> None:
        self._rollout.abort(resumable)

    async def _admit_the_late(self) -> None:
        try:
            while self._late:
                await self._admit(await answered(self._late), False)
        except Exception:
            self.abort(False)
            raise

    async def _admit(self, plans: Plans, dry_run: bool) -> None:
        ready: dict[Project, Ready] = {}
        try:
            syncs, failed = await outcomes_of(plans)
            await self._reviewer.show(syncs, failed)
            if not dry_run:
                ready = await self._approve(syncs)
        finally:
            for project in plans:
                del self._late[project]
                if project in ready:
                    self._rollout.admit(project, ready[project])
                else:
                    self._rollout.leave_out(project)

    async def _approve(self, syncs: dict[Project, Sync]) -> dict[Project, Ready]:
        runnable = {p: sync for p, sync in syncs.items() if p.dry_run_strategy == "none"}
        plans = [sync.plan for sync in runnable.values()]
        digests = self._flags.digests if self._flags else ()
        # A plan with nothing to do is shown with no digest, and needs none beside the others'.
        all_found = set(digests) <= {plan.digest for plan in plans}
        require_approved_digests(digests, (p for p in plans if p.has_work or not all_found))
        working = [sync for sync in runnable.values() if sync.plan.has_work]
        together = working if len(working) > 1 and self._workspace.is_rollout else []
        ready = {
            p: Ready(sync) for p, sync in syncs.items() if p not in runnable and sync.plan.in_sync
        }
        waited = False
        for project in filter(runnable.__contains__, self._workspace.in_running_order()):
            try:
                ready[project] = await self._ready(syncs[project], syncs, together)
            except Refused as refusal:
                self._reviewer.refused(project, refusal)
            approval = ready[project].approval if project in ready else None
            waited |= approval.asked if approval else self._reviewer.can_be_asked
        if waited:  # another project's prompt may have stood for an hour
            self._rollout.run_options = replace(self._rollout.run_options, plan_again=True)
        return ready

    async def _ready(self, sync: Sync, syncs: dict[Project, Sync], together: list[Sync]) -> Ready:
        plan, flags = sync.plan, self._flags or Flags()
        sync.project.reader.require_own_inventory()
        needed = sync.requirements(self._flags)
        approves_any_plan = flags.yes and not needed.asks
        first = (syncs[other].plan for other in sync.project.dependencies if other in syncs)
        if approves_any_plan and needed.refusals and any(each.has_work for each in first):
            return Ready(sync, None, flags)  # they may mend it: an operator makes its CRDs
        if needed.refusals and await record_open_freeze(sync.project.reader.client, sync.proposal):
            require_runnable(
                (*needed.refusals, "the new freeze is recorded, and holds for all commits")
            )
        require_runnable(needed.refusals)
        if not (plan.has_work or flags.yes or plan.digest in flags.digests):
            return Ready(sync)
        approval = await self._reviewer.approve(sync, together)
        return Ready(sync, approval, flags if approves_any_plan else None)
