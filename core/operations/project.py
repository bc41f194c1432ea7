"""All that a front end can do with one project."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from core.approval.digest import what_moved
from core.approval.grant import Approval
from core.approval.requests import Request
from core.approval.requirements import (
    Flags,
    Policy,
    Requirements,
    Write,
    is_protected,
    requirements,
)
from core.cluster.client import stop
from core.cluster.discovery import discover
from core.cluster.live import LiveSet
from core.diff.origins import MOST_BLAMED, Origins
from core.health.values import Health
from core.jenkins.values import ControllerReport, JenkinsAction, JenkinsView
from core.model.deadline import Deadline
from core.model.errors import ClusterError, GitopsError, Refused, as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.selection import unmatched
from core.plan.masking import with_object
from core.plan.memo import Memo
from core.plan.proposal import Proposal
from core.plan.values import Action, Options, Plan, RestartPlan, Task
from core.records.past_syncs import rollback_target
from core.records.values import SyncRecord
from core.session.proposing import propose
from core.session.reader import Reader
from core.session.values import Link, ProjectView
from core.source.values import Commit
from core.sync import restart
from core.sync.events import RunEvent, RunFinished
from core.sync.execute import execute
from core.sync.run import Run, single_task
from core.sync.run_options import RunOptions

if TYPE_CHECKING:
    from core.session.inspector import Inspector
    from core.session.live_view import LiveView
    from core.session.reviewing import Reviewer

_JENKINS_SECONDS = 4.0
# Each file costs a call to git.


class Project:
    def __init__(self, reader: Reader, on_change: Callable[[], None]) -> None:
        self.reader = reader
        self.run: Run | None = None
        self.jenkins: JenkinsView | None = None
        self.live_view: LiveView | None = None
        self.dependencies: tuple[Project, ...] = ()
        self.ahead: tuple[Project, ...] = ()  # those, and the projects of earlier stages
        self.view = ProjectView(reader.source.label, reader.project.context or "")
        self._on_change = on_change
        self._baselines: WeakKeyDictionary[Proposal, ProjectView] = WeakKeyDictionary()
        self._jenkins_task: asyncio.Task[None] | None = None
        self._publish()

    @property
    def context(self) -> str:
        """Empty when it is the current one, and the kubeconfig has none."""
        reader = self.reader
        return reader.project.context or reader.jenkins_client.transport.target.context

    @property
    def last_contact(self) -> float | None:
        with contextlib.suppress(ClusterError):
            return self.reader.client.transport.last_contact if self.view.context else None
        return None

    @property
    def running(self) -> bool:
        return self.run is not None and self.run.finished is None

    async def follow(self, options: Options, *, for_a_person: bool) -> None:
        from core.session.live_view import LiveView  # a one-off command does without

        def is_writing() -> bool:
            return bool(for_a_person and self.running and self.run and self.run.started_as)

        self.live_view = LiveView(
            self.reader,
            options,
            self._publish,
            self._from_dependencies,
            is_writing,
            for_a_person=for_a_person,
        )
        try:
            await self.live_view.run()
        finally:
            self.live_view = None
            await stop(filter(None, [self._jenkins_task]))

    def overtakes(self) -> str | None:
        """A project that should go first, and is not seen to be in sync and healthy."""
        for view in (other.view for other in self.ahead):
            known = view.link is Link.LIVE and view.error is None
            if not (known and view.plan and view.plan.in_sync):
                return f"{view.name} on {view.context}, which is not in sync"
            if not all(health.settled for health in view.health.values()):
                return f"{view.name} on {view.context}, which is not healthy"
        return None

    def _from_dependencies(self) -> FromDependencies:
        watched = filter(None, (other._watched for other in self.dependencies))
        return FromDependencies.by_all(proposal.for_dependants for proposal in watched)

    def refresh(self) -> None:
        if self.live_view is not None:
            self.live_view.refresh()

    def connect(self) -> None:
        """Resolves the context, for a command that needs no plan."""
        self._publish(context=self.reader.client.transport.target.context)

    async def propose(
        self,
        options: Options,
        *,
        verify: bool = False,
        from_dependencies: FromDependencies = NO_DEPENDENCIES,
        earlier: Proposal | None = None,
    ) -> Proposal:
        """A plan from fresh reads of both sides. A run checks it without its dependencies."""
        self.connect()
        if (live_view := self.live_view) is not None:
            await live_view.caught_up()
            earlier = live_view.proposal
        baseline = self.view
        proposal = await self._plan(
            options, earlier, verify=verify, from_dependencies=from_dependencies
        )
        self._baselines[proposal] = baseline
        if live_view is not None:
            current = True
            with contextlib.suppress(GitopsError):  # the last good config stays in force
                current = await self.reader.config_is_current()
            if not current:
                raise GitopsError("the config has just changed; try again in a moment")
        else:
            self._publish(name=proposal.plan.project, other_run=proposal.observed.unfinished_run)
        keys = [*proposal.desired.objects, *proposal.observed.leaving]
        if patterns := unmatched(keys, options, proposal.observed.discovery):
            raise GitopsError(f"no object matches {', '.join(sorted(patterns))}")
        return proposal

    async def propose_requested(self, request: Request) -> Proposal:
        """The plan that a colleague asks to have signed, made from this clone."""
        from core.session.reviewing import options_to_review

        proposal = await self.propose(options_to_review(request))
        if moved := what_moved(request.digest, proposal.plan.digest):
            raise Refused(f"the plan here is not the one that {request.who} asks for: {moved}")
        return proposal

    def outdated(self, proposal: Proposal) -> str | None:
        """What moved since the proposal was made, as far as the watches have seen."""
        then, now = self._baselines[proposal], self.view
        if now.error is not None and str(now.error) != str(then.error):
            return str(now.error).partition("\n")[0]
        if now.revision != then.revision:
            return f"Git moved to {now.revision}"
        if now.plan is None or then.plan is None:
            return None
        return what_moved(then.plan.digest, now.plan.digest)

    @cached_property
    def inspector(self) -> Inspector:
        from core.session.inspector import Inspector  # a one-off command does without

        return Inspector(self.reader, lambda: self.view, lambda: self._watched)

    @cached_property
    def reviewer(self) -> Reviewer:
        from core.session.reviewing import Reviewer  # most commands do without

        return Reviewer(self.reader)

    @property
    def _watched(self) -> Proposal | None:
        return self.live_view.proposal if self.live_view else None

    def with_object(self, task: Task) -> Task:
        """A plan leaves out the content of unchanged objects, until one is looked at."""
        proposal = self._watched
        return with_object(task, proposal.desired, proposal.observed) if proposal else task

    async def explain(self, task: Task) -> Task:
        """With the origin of each change; for a hook, with what changed since it last ran."""
        if (proposal := self._watched) is None:
            return task
        if task.action is Action.HOOK:
            task = await self.inspector.hook_since_last_run(task)
        return await asyncio.to_thread(self._origins(proposal).added_to, task)

    async def explained(self, proposal: Proposal) -> Plan:
        """The plan with the origin of every change."""
        plan = proposal.plan
        blame = sum(bool(task.changes) for task in plan.tasks) <= MOST_BLAMED
        origins = self._origins(proposal)
        tasks = (origins.added_to(task, blame=blame) for task in plan.tasks)
        return replace(plan, tasks=await asyncio.to_thread(lambda: tuple(tasks)))

    def _origins(self, proposal: Proposal) -> Origins:
        objects, inputs = proposal.desired.objects, proposal.desired.inputs
        renames = proposal.plan.renames
        return Origins(self.reader.source, inputs.snapshot, inputs.build, objects, renames)

    async def commits_since(self, proposal: Proposal) -> tuple[Commit, ...]:
        last, snapshot = proposal.plan.last_synced, proposal.desired.inputs.snapshot
        if last is None or last == snapshot.revision.commit:
            return ()
        return await asyncio.to_thread(self.reader.source.commits_between, snapshot, last)

    async def health(self, proposal: Proposal) -> dict[ObjectKey, Health]:
        return await self.reader.health_reader().read_all(proposal)

    async def health_now(self, proposal: Proposal) -> dict[ObjectKey, Health]:
        """Of the objects of an earlier plan, which may have run since."""
        client, desired, discovery = (
            self.reader.client,
            proposal.desired,
            proposal.observed.discovery,
        )
        keys = [task.key for task in proposal.plan.tasks if task.key in desired.objects]
        if not all(discovery.find(*key.group_kind) for key in keys):
            discovery = await discover(client.transport)
        live = LiveSet(client, desired.inventory_ref.object_label)
        await live.read({k: kind for k in keys if (kind := discovery.find(*k.group_kind))})
        observed = replace(proposal.observed, live=live.snapshot())
        return await self.health(replace(proposal, observed=observed))

    async def history(self) -> tuple[SyncRecord, ...]:
        self.connect()
        return await self.reader.history()

    async def rollback_target(self) -> str:
        return rollback_target(await self.history())

    def requirements(
        self, write: Write, flags: Flags | None = None, *, signs: bool = False
    ) -> Requirements:
        """`flags` are a command line's; the console has none."""
        return requirements(
            write, Policy(tuple(self.reader.config.protected_contexts), flags), signs=signs
        )

    def start(self, proposal: Proposal, approval: Approval, run_options: RunOptions) -> Run:
        options = proposal.plan.options
        self.reader.require_own_inventory()
        if proposal.desired.from_dependencies != NO_DEPENDENCIES:
            run_options = replace(run_options, plan_again=True)

        async def work(run: Run) -> str:
            held_at = None
            if options.rollback_to:
                held_at = (await asyncio.to_thread(self.reader.source.snapshot)).revision.commit
            return await execute(
                run,
                proposal,
                approval,
                self.reader.client,
                run_options,
                self.reader.health_reader(),
                replan=lambda: self._plan(options, proposal),
                held_at=held_at,
            )

        return self._begin(work)

    async def propose_restart(self, key: ObjectKey) -> RestartPlan:
        self.connect()
        return await restart.plan_restart(self.reader.client, key)

    def restart(self, plan: RestartPlan, approval: Approval, run_options: RunOptions) -> Run:
        approval.require_covers(plan)
        client, health = self.reader.client, self.reader.health_reader()
        deadline = self.deadline(run_options.timeout) if run_options.wait else None
        return self._begin(
            single_task(plan.key, lambda say: restart.restart(client, plan, health, deadline, say))
        )

    def follow_jenkins(self) -> None:
        self._jenkins_task = self._jenkins_task or asyncio.create_task(self._follow_jenkins())

    async def propose_jenkins(self, controller: ControllerReport, action: str) -> JenkinsAction:
        return await self.reader.jenkins.propose(controller, action)

    def run_jenkins(
        self,
        action: JenkinsAction,
        approval: Approval,
        *,
        wait_for_builds: bool,
        timeout: float | None = None,
    ) -> Run:
        approval.require_covers(action)
        controller, monitor = action.controller, self.reader.jenkins
        key = controller.key or ObjectKey("", "Jenkins", controller.namespace, controller.name)
        seconds = min(self.deadline(timeout).left, 86400.0)
        return self._begin(
            single_task(
                key,
                lambda say: monitor.perform(
                    action, say, wait_for_builds=wait_for_builds, timeout=seconds
                ),
            ),
        )

    async def _follow_jenkins(self) -> None:
        while True:
            try:
                found = await self.reader.jenkins.inspect()
            except Exception as error:
                found = JenkinsView(messages=(str(as_failure(error)),))
            if found != self.jenkins:
                self.jenkins = found
                self._on_change()
            await asyncio.sleep(_JENKINS_SECONDS)

    async def _plan(
        self,
        options: Options,
        earlier: Proposal | None,
        *,
        verify: bool = False,
        from_dependencies: FromDependencies = NO_DEPENDENCIES,
    ) -> Proposal:
        """Everything is read anew. `earlier` spares building, and vetting new objects, again."""
        try:
            self._publish(activity="reading Git and the cluster")
            built = earlier.desired.inputs if earlier else None
            observer = await self.reader.observe(
                partial(self.reader.inputs, options.rollback_to or options.commit, built),
                from_dependencies,
            )
            same_build = observer.desired.inputs is built
            if earlier and same_build and observer.cluster == earlier.observed.cluster:
                observer.comparisons.inherit_creations(earlier.observed.comparisons)
            return await propose(
                observer, options, Memo(), lambda text: self._publish(activity=text), verify=verify
            )
        finally:
            self._publish(activity="")

    def deadline(self, timeout: float | None) -> Deadline:
        own = Deadline.after(self.reader.project.reconcile_timeout, "reconcile_timeout")
        return min(own, Deadline.after(timeout, "--timeout"))

    def _begin(self, work: Callable[[Run], Awaitable[str]]) -> Run:
        if self.view.read_only:
            raise Refused(f"read-only: {self.view.read_only}")
        if self.running:
            raise Refused("this project has a run under way")
        self.run = Run(work, self._on_change)
        self.run.listeners.append(self._hear_of_run)
        self._on_change()
        return self.run

    def _hear_of_run(self, event: RunEvent) -> None:
        if isinstance(event, RunFinished) and self.live_view is not None:
            self.live_view.run_ended()

    def _publish(self, **fields: Any) -> None:
        context, strategy = (
            fields.get("context", self.view.context),
            self.reader.project.dry_run_strategy,
        )
        fields["protected"] = is_protected(context, self.reader.config.protected_contexts)
        if self.reader.selection.read_only:
            fields["read_only"] = "--read-only"
        elif strategy != "none":
            fields["read_only"] = f"dry_run_strategy is {strategy}"
        else:
            fields["read_only"] = self.live_view.cannot_write if self.live_view else None
        other = fields.get("other_run")
        if other is not None and self.run is not None and other.started == self.run.started_as:
            fields["other_run"] = None
        changed = {
            name: new for name, new in fields.items() if _differs(getattr(self.view, name), new)
        }
        if changed:
            self.view = replace(self.view, **changed)
            self._on_change()


def _differs(old: object, new: object) -> bool:
    if isinstance(old, GitopsError) and isinstance(new, GitopsError):
        return str(old) != str(new)
    return old is not new and old != new
