"""Projects that a person has selected, reviewed and synced as one, in their order and stages."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence

from core.concurrency import stop, together
from core.model.errors import GitopsError, Refused, as_failure
from core.operations.operation import Approval, Run
from core.operations.plan import Plans, prepare_all
from core.operations.project import Project
from core.operations.rollout.batch import Batch
from core.operations.rollout.turns import RolloutListener
from core.operations.sync import Sync
from core.operations.together import Together
from core.operations.workspace import Workspace, outcomes_of
from core.plan.values import Options, Plan
from core.sync.run_options import RunOptions

Started = Callable[[Project, Run, Plan], None]


class SelectedSync(Together[Sync]):
    """Its operations are the plans that have work, and may run."""

    def __init__(
        self,
        part: Workspace,
        plans: Plans,
        syncs: Mapping[Project, Sync],
        failed: Mapping[Project, GitopsError],
    ) -> None:
        self._part, self._plans = part, plans
        self.syncs = syncs
        self.shown: dict[Sync, Plan] = {}  # with highlights
        self.left_out = {project: str(error) for project, error in failed.items()}
        for project, sync in syncs.items():
            sync.goes_with = part.projects
            stops = [project.view.read_only, *sync.requirements().refusals]
            if project.running:
                stops.append("it has a run under way")
            if (why := next(filter(None, stops), None)) and not _is_idle(sync):
                self.left_out[project] = why
        runnable = (syncs[p] for p in part.in_running_order() if p not in self.left_out)
        super().__init__("Sync", [sync for sync in runnable if sync.plan.has_work])

    @classmethod
    async def prepare(
        cls, workspace: Workspace, projects: Sequence[Project], options: Options
    ) -> SelectedSync:
        part = workspace.narrowed_to(projects)
        plans = prepare_all(
            part, lambda p, planning: planning.prepare(p, p.with_its_deployer(options))
        )
        try:
            self = cls(part, plans, *await outcomes_of(plans))
            shown = await together(*(sync.highlighted() for sync in self.operations))
            self.shown = dict(zip(self.operations, shown, strict=True))
            return self
        finally:
            await stop(plans.values())

    def stages(self) -> list[list[Project]]:
        """In running order."""
        part, stages = self._part, dict[int, list[Project]]()
        numbers = {project: part.order.stage_of(turn) for turn, project in part.turns.items()}
        for project in part.in_running_order():
            stages.setdefault(numbers[project], []).append(project)
        return list(stages.values())

    def outdated(self) -> str | None:
        moved = ((sync, sync.outdated()) for sync in self.operations)
        return next((f"{sync.plan.project}: {what}" for sync, what in moved if what), None)

    def run(self, approval: Approval, started: Started, changed: Callable[[], None]) -> SelectedRun:
        return SelectedRun(self._part, self._plans, self.approvals(approval), started, changed)


def _is_idle(sync: Sync) -> bool:
    return sync.plan.in_sync and not sync.plan.has_work


class SelectedRun:
    """The rollout under way. It is its batch's reviewer, with the answers given already."""

    can_be_asked = True

    def __init__(
        self,
        part: Workspace,
        plans: Plans,
        approvals: Mapping[Sync, Approval],
        started: Started,
        changed: Callable[[], None],
    ) -> None:
        self.syncs = {sync.project: sync for sync in approvals}
        self.runs: dict[Project, Run] = {}
        self.notes: dict[Project | None, str] = {}  # the latest of each, and of the whole
        self.paused: tuple[int, list[str]] | None = None  # before that stage, of these contexts
        self.went_well: bool | None = None  # None until it has ended
        self._approvals, self._started, self._changed = approvals, started, changed
        self._answer: asyncio.Future[bool] | None = None
        listener = RolloutListener(self._say, lambda project, plan: None, self._start, self._ask)
        self._batch = Batch(part, plans, None, self, RunOptions(), listener)
        self.ended = asyncio.create_task(self._carry_out())

    async def _carry_out(self) -> None:
        try:
            await self._batch.review()
            self.went_well = await self._batch.run() and self.runs.keys() >= self.syncs.keys()
        except Exception as error:
            self.went_well, self.notes[None] = False, str(as_failure(error))
        self.paused = None
        self._changed()

    def proceed(self, go_on: bool = True) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(go_on)

    def abort(self) -> None:
        self.notes[None] = "aborted"
        self._batch.abort(False)

    async def show(
        self, syncs: Mapping[Project, Sync], failed: Mapping[Project, GitopsError]
    ) -> None:
        """They were shown before they were approved."""

    async def approve(self, sync: Sync, together: Sequence[Sync]) -> Approval:
        if sync not in self._approvals:
            raise Refused("it was left out")
        return self._approvals[sync]

    def refused(self, project: Project, refusal: Refused) -> None:
        self._say(project, f"not synced: {refusal}")

    def _say(self, project: Project | None, text: str) -> None:
        self.notes[project] = text
        self._changed()

    def _start(self, project: Project, run: Run) -> None:
        self.runs[project] = run
        self.notes.pop(None, None)
        self._started(project, run, self.syncs[project].plan)

    async def _ask(self, stage: int, contexts: list[str]) -> bool:
        self._answer, self.paused = asyncio.get_running_loop().create_future(), (stage, contexts)
        self._changed()
        try:
            return await self._answer
        finally:
            self.paused = None
