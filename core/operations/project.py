"""One project in one cluster: what a front end may show of it, and its run under way."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from core.approval.rules import read_rules
from core.concurrency import stop, together
from core.config.contexts import is_among
from core.jenkins.values import JenkinsView
from core.model.deadline import Deadline
from core.model.errors import ClusterError, GitopsError, Refused, as_failure
from core.model.structs import replace
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.records.values import SyncRecord
from core.session.controller_view import ControllerView
from core.session.inspector import Inspector
from core.session.live_view import LiveView
from core.session.reader import Reader
from core.session.values import ProjectView
from core.sync.events import RunEvent, RunFinished
from core.sync.run import Run
from core.sync.run_options import RunOptions, reconcile_deadline

_JENKINS_SECONDS = 4.0


class Project:
    def __init__(self, reader: Reader, on_change: Callable[[], None], label: str = "") -> None:
        self.reader = reader  # for operations; no front end uses it
        self.label = label or reader.source.label
        self.is_read_only = reader.selection.read_only
        self.dry_run_strategy = reader.project.dry_run_strategy
        self.run: Run | None = None
        self.jenkins: JenkinsView | None = None
        self.live_view: LiveView | None = None
        self.dependencies: tuple[Project, ...] = ()
        self.ahead: tuple[Project, ...] = ()  # those, and the projects of earlier stages
        self.dependants: tuple[Project, ...] = ()
        self.published = asyncio.Event()  # for its watcher
        self._brings = NO_DEPENDENCIES  # to its dependants, as they last heard
        self.view = ProjectView(self.label, reader.project.context or "")
        self._on_change = on_change
        self._controller_view = ControllerView(reader)
        self._is_protected_on_record = False
        self.is_outdated = False  # the config has changed, and it only finishes its run
        self._jenkins_task: asyncio.Task[None] | None = None
        self.publish()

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
        def is_writing() -> bool:
            return bool(self.running and self.run and self.run.started_as)

        self.live_view = LiveView(
            self.reader,
            options,
            self.publish,
            self._from_dependencies,
            is_writing,
            for_a_person=for_a_person,
        )
        if "inspector" in vars(self):
            self.live_view.keep_at_the_latest_commit()
        try:
            await together(
                self.live_view.run(),
                self._controller_view.follow(self.publish, self.refresh, for_a_person=for_a_person),
            )
        finally:
            self.live_view = None
            await stop(filter(None, [self._jenkins_task]))

    def forget(self) -> None:
        """Frees what following it has gathered."""
        self.view, self.run = ProjectView(self.label, self.view.context), None
        self.reader.source.forget()

    def _from_dependencies(self) -> FromDependencies:
        watched = filter(None, (other._watched for other in self.dependencies))
        return FromDependencies.by_all(proposal.for_dependants for proposal in watched)

    def _tell_dependants(self) -> None:
        if self.dependants and self._watched and self._watched.for_dependants != self._brings:
            self._brings = self._watched.for_dependants
            for view in filter(None, (each.live_view for each in self.dependants)):
                view.plan_again()

    def note_protection(self, on_record: bool) -> None:
        self._is_protected_on_record = on_record
        self.publish()

    async def read_protection(self, namespace: str, owner: str | None = None) -> None:
        """For a write that has no plan: by the projects of that namespace, and by its owner."""
        for each in (await self.reader.registry(namespace)).projects:
            concerned = namespace == each.namespace or owner == each.inventory_ref.id
            if (
                concerned
                and read_rules(each.lineage.rules, each.inventory_ref.inventory_key).protected
            ):
                self.note_protection(True)

    def refresh(self) -> None:
        if self.live_view is not None:
            self.live_view.refresh()

    def connect(self) -> None:
        """Resolves the context, for a command that needs no plan."""
        self.publish(context=self.reader.client.transport.target.context)

    @cached_property
    def inspector(self) -> Inspector:
        if self.live_view is not None:
            self.live_view.keep_at_the_latest_commit()
        return Inspector(self.reader, lambda: self.view, lambda: self._watched)

    @property
    def _watched(self) -> Proposal | None:
        return self.live_view.proposal if self.live_view else None

    async def history(self) -> tuple[SyncRecord, ...]:
        found = self.reader.project.found
        if found and found.no_cluster and (own := await self.reader.controlled()):
            return own.history  # its destination is out of reach, and its controller is not
        self.connect()
        return await self.reader.history()

    def with_its_deployer(self, options: Options) -> Options:
        """For the console, where one key syncs any project: by its controller, if it has one."""
        plan = self.view.plan
        is_controlled = plan.controller if plan else self.view.controller
        is_ours_to_do = options.inventory_policy or options.retire
        return replace(options, by_controller=bool(is_controlled and not is_ours_to_do))

    @property
    def can_be_adopted(self) -> bool:
        """Not while it is built from a controller's object, which no later sync could count on."""
        return not (self.reader.recorded and self.reader.controller)

    def follow_jenkins(self) -> None:
        self._jenkins_task = self._jenkins_task or asyncio.create_task(self._follow_jenkins())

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

    def deadline(self, options: RunOptions) -> Deadline:
        return reconcile_deadline(self.reader.project, options.limit())

    def begin(self, work: Callable[[Run], Awaitable[str]]) -> Run:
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

    def publish(self, **fields: Any) -> None:
        context, strategy = fields.get("context", self.view.context), self.dry_run_strategy
        if plan := fields.get("plan"):
            self._is_protected_on_record = plan.gate.protected
            self._tell_dependants()
        self.published.set()
        in_config = is_among(context, self.reader.config.protected_contexts)
        fields["protected"] = in_config or self._is_protected_on_record
        if self.reader.selection.read_only:
            fields["read_only"] = "--read-only"
        elif strategy != "none":
            fields["read_only"] = f"dry_run_strategy is {strategy}"
        else:
            fields["read_only"] = self.live_view.cannot_write if self.live_view else None
        other = fields.get("other_run")
        if other is not None and self.run is not None and other.started == self.run.started_as:
            fields["other_run"] = None
        if self.reader.controller:
            fields = self._controller_view.over(fields, is_running_here=self.running)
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
