"""`sync`, `prune` and `rollback` of one project: one plan, one approval, one run."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Collection, Sequence
from functools import partial

from core.approval.digest import what_moved
from core.approval.grant import Approval
from core.approval.requirements import awaits_signatures
from core.cluster.discovery import discover
from core.cluster.live import LiveSet
from core.diff.origins import MOST_BLAMED
from core.health.values import Health, HealthState
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.observe.surroundings import read_surroundings
from core.operations.fresh_plan import Planner
from core.operations.operation import Flags, Name, Operation, Requirements
from core.operations.project import Project
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.selection import unmatched
from core.plan.highlights import highlights_of
from core.plan.proposal import Proposal
from core.plan.values import Action, Options, Plan, Task
from core.plan.will_fail import Forecast
from core.records.run_record import content_of_run, latest_run
from core.records.writing import read_record
from core.session.controller_git import reader_for_controllers_rollback
from core.session.inspector import Inspector
from core.session.rollback import reader_for_rollback
from core.session.values import Link, ProjectView
from core.shared_reads import UNSHARED, SharedReads
from core.source.values import Commit, Revision
from core.sync.execute import execute
from core.sync.run import Run
from core.sync.run_options import RunOptions


class Sync(Operation[Plan]):
    def __init__(
        self, project: Project, planner: Planner, proposal: Proposal, baseline: ProjectView
    ) -> None:
        super().__init__(project, proposal.plan)
        self.plan = proposal.plan
        self.proposal = proposal
        self.goes_with: Collection[Project] = ()  # in one rollout, which keeps their order
        self.pinned = planner.pinned
        # When many are planned together: the plans that go before it, and the reads they share.
        self.dependencies: Sequence[Proposal] = ()
        self.shared = UNSHARED
        self._planner, self._baseline = planner, baseline

    @classmethod
    async def prepare(
        cls,
        project: Project,
        options: Options,
        *,
        verify: bool = False,
        from_dependencies: FromDependencies = NO_DEPENDENCIES,
        earlier: Proposal | None = None,
        shared: SharedReads | None = None,
        pinned: Revision | None = None,
    ) -> Sync:
        """A plan from fresh reads of both sides. A run checks it without its dependencies."""
        project.connect()
        if (live_view := project.live_view) is not None:
            await live_view.caught_up()
            earlier = live_view.proposal
        baseline = project.view
        reader, commit = project.reader, options.commit
        if options.rollback_to and (own := await reader.controlled()):
            then = partial(
                reader_for_controllers_rollback, reader, own, await reader.history(), options
            )
            (reader, commit), earlier = await asyncio.to_thread(then), None
        elif options.rollback_to:
            (reader, commit), earlier = await reader_for_rollback(reader, options), None
        planner = Planner(project, reader, options, commit, pinned)
        proposal = await planner.plan(earlier, verify, from_dependencies, shared)
        project.note_protection(proposal.plan.gate.protected)
        if live_view is not None:
            current = True
            with contextlib.suppress(GitopsError):  # the last good config stays in force
                current = await project.reader.config_is_current()
            if not current:
                project.reader.connections.git.stirred.set()
                raise GitopsError("the config has just changed; try again in a moment")
        else:
            project.publish(name=proposal.plan.project, other_run=proposal.observed.unfinished_run)
        keys = [*proposal.desired.objects, *proposal.observed.leaving]
        if patterns := unmatched(keys, options, proposal.observed.discovery):
            raise GitopsError(f"no object matches {', '.join(sorted(patterns))}")
        return cls(project, planner, proposal, baseline)

    @property
    def awaits_signatures(self) -> bool:
        return awaits_signatures(self.plan)

    def outdated(self) -> str | None:
        """What moved since the plan was made, as far as the watches have seen."""
        then, now = self._baseline, self.project.view
        if now.error is not None and str(now.error) != str(then.error):
            return str(now.error).partition("\n")[0]
        if now.revision != then.revision:
            return f"Git moved to {now.revision}"
        if now.plan is None or then.plan is None:
            return None
        return what_moved(then.plan.digest, now.plan.digest)

    def overtakes(self) -> list[str]:
        """The projects that should go first, and are not seen to be well. The worst is first."""
        options = self.plan.options
        ahead = () if options.rollback_to or options.retire else self.project.ahead
        views = (other.view for other in ahead if other not in self.goes_with)
        found = sorted(
            (delay, view.name, view.context) for view in views if (delay := _delay(view))
        )
        return [f"{name} on {context}, which {why}" for (_, why), name, context in found]

    def requirements(self, flags: Flags | None = None) -> Requirements:
        needs = super().requirements(flags)
        if flags is None and not needs.names and self.overtakes():
            return replace(needs, names=(Name("context", self.plan.context, "it is out of turn"),))
        return needs

    async def commits_undone(self) -> tuple[Commit, ...]:
        """By a rollback: those after its own, up to the one that was applied last."""
        view, snapshot = self.project.view, self.proposal.desired.inputs.snapshot
        applied = (
            run.commit for run in (view.other_run, *view.history) if run and run.what != "prune"
        )
        last, target = next(applied, None), snapshot.revision.commit
        if last is None or target is None:
            return ()
        source, newest = self._planner.reader.source, replace(snapshot, revision=Revision(last))
        return await asyncio.to_thread(source.commits_between, newest, target)

    async def explained(self) -> Plan:
        """The plan with its highlights, and the origin of every change."""
        blame = sum(bool(task.changes) for task in self.plan.tasks) <= MOST_BLAMED
        origins = self._planner.reader.origins(self.proposal)
        shown = await self._with_hook_changes()
        tasks = (origins.added_to(task, blame=blame) for task in shown)
        return await self.highlighted(await asyncio.to_thread(lambda: tuple(tasks)))

    async def highlighted(self, tasks: tuple[Task, ...] | None = None) -> Plan:
        """The plan with its highlights, and with `tasks` if they say more than its own."""
        reader, tasks = self.project.reader, tasks or self.plan.tasks
        if not self.plan.differs:
            return replace(self.plan, tasks=tasks)
        forecast = await asyncio.to_thread(
            Forecast, self.proposal, self.dependencies, sandbox=reader.selection.sandbox
        )
        discovery = self.proposal.observed.discovery
        seen = await read_surroundings(reader.client, discovery, forecast.lookups(), self.shared)
        found = await asyncio.to_thread(lambda: highlights_of(tasks, forecast.highlights(seen)))
        return replace(self.plan, tasks=tasks, highlights=found)

    async def _with_hook_changes(self) -> list[Task]:
        """A changed hook whose last run left no object is compared with the last commit synced."""
        tasks, last = list(self.plan.tasks), self.plan.last_synced
        inspector = Inspector(self.project.reader, lambda: self.project.view, lambda: self.proposal)
        with contextlib.suppress(GitopsError):  # the plan stands without them
            for index, task in enumerate(tasks):
                if last and task.action is Action.HOOK and task.pending and task.uid is None:
                    tasks[index] = await inspector.hook_since(task, last)
        return tasks

    async def commits(self) -> tuple[Commit, ...]:
        """Those since the last sync."""
        last, snapshot = self.plan.last_synced, self.proposal.desired.inputs.snapshot
        if last is None or last == snapshot.revision.commit:
            return ()
        return await asyncio.to_thread(self._planner.reader.source.commits_between, snapshot, last)

    async def health(self) -> dict[ObjectKey, Health]:
        """Of the objects as the plan saw them."""
        return await self.project.reader.health_reader().read_all(self.proposal)

    async def health_now(self) -> dict[ObjectKey, Health]:
        """Of the plan's objects, read again, since it may have run."""
        reader, desired = self.project.reader, self.proposal.desired
        discovery = self.proposal.observed.discovery
        keys = [task.key for task in self.plan.tasks if task.key in desired.objects]
        if not all(discovery.find(*key.group_kind) for key in keys):
            discovery = await discover(reader.client.transport)
        live = LiveSet(reader.client, desired.inventory_ref.object_label)
        await live.read({k: kind for k in keys if (kind := discovery.find(*k.group_kind))})
        observed = replace(self.proposal.observed, live=live.snapshot())
        return await reader.health_reader().read_all(replace(self.proposal, observed=observed))

    async def is_undone(self) -> bool:
        """Whether somebody has since begun to deploy something else, or retired the project."""
        desired, then = self.proposal.desired, self.proposal.observed.run_record
        now = await read_record(self.project.reader.client, desired.inventory_ref.key("run"))
        if latest_run(now) == latest_run(then):
            return False
        return content_of_run(now) != desired.content

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        reader, proposal, held_at = self.project.reader, self.proposal, None
        reader.require_own_inventory()
        if proposal.desired.from_dependencies != NO_DEPENDENCIES:
            options = replace(options, plan_again=True)
        if self.plan.options.rollback_to:
            now = await asyncio.to_thread(reader.unbuilt_now)
            held_at = now.position if now else proposal.observed.inventory.lineage.commit
        return await execute(
            run,
            proposal,
            approval,
            reader.client,
            options,
            reader.health_reader(),
            replan=lambda: self._planner.plan(proposal),
            held_at=held_at,
            local_locks=reader.connections.local_locks,
            watches=reader.connections.shared_watches(reader.client),
            recheck=lambda: replace(self._planner, pinned=self.plan.revision).plan(proposal),
            connect=reader.connections.get,
        )


def _delay(view: ProjectView) -> tuple[int, str] | None:
    """Why a project holds back those after it. The lower the number, the worse."""
    states = {health.state for health in view.health.values() if not health.settled}
    if HealthState.DEGRADED in states:
        return 0, "is degraded"
    if not (view.link is Link.LIVE and view.error is None and view.plan):
        return 1, "is not known to be in sync"
    if not view.plan.in_sync:
        return 2, "is not in sync"
    return (3, "is not healthy") if states else None
