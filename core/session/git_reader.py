"""Reads one project from Git: all that a plan needs but the build itself."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Self

from core.approval.rules import RuleBook
from core.build.values import Build
from core.cluster.client import Client
from core.config.values import Config, ProjectConfig, Selection
from core.controllers.values import ControllerRef
from core.diff.origins import Origins
from core.model.errors import ClusterError, GitopsError, Refused
from core.model.structs import replace
from core.plan.desired.inputs import Inputs
from core.plan.proposal import Proposal
from core.projects.last_expansion import take_ready
from core.projects.places import Place
from core.projects.source import ProjectSource
from core.records.registry import RecordedProject
from core.records.values import SyncRecord
from core.session.configs import placed_projects, read_config, read_governed_config, read_rules_of
from core.session.connections import Connections
from core.session.recipes import Resolved, SourceState, recipe_of, resolve
from core.shared_reads import UNSHARED, SharedReads
from core.source.commits import descends_from
from core.source.values import ProjectIdentity, Revision, Snapshot

NOTHING_BUILT = Build((), lambda manifest, path: manifest.origin)


class GitReader:
    def __init__(
        self,
        selection: Selection,
        config: Config,
        project: ProjectConfig,
        connections: Connections,
        *,
        recorded: RecordedProject | None = None,
        problem: GitopsError | None = None,
    ) -> None:
        """`recorded` is a project that was chosen by its records; `problem`, why Git fails it."""
        self.recorded, self.problem = recorded, problem
        # For a rollback: the same project as it is today, and the run that is repeated.
        self.today: Self | None = None
        self.restores: SyncRecord | None = None
        self._is_beside = False
        # Where its controller's object would be. For a folder, a plan may learn that.
        self.controller = ControllerRef.of(project.found)
        self.selection = selection
        self.config = config
        self.project = project
        self.connections = connections
        ready = partial(take_ready, selection, project)
        self.source = ProjectSource(selection, config, project, take_ready=ready)
        self.namespaces: list[str] = []  # those that the latest build uses

    @property
    def client(self) -> Client:
        if problem := self.project.unusable_because:
            raise ClusterError(problem)
        return self.connections.get(self.project.context)

    @property
    def namespace(self) -> str:
        return self._namespace_on(self.client)

    def _namespace_on(self, client: Client) -> str:
        return self.project.default_namespace or client.transport.target.namespace or "default"

    def origins(self, proposal: Proposal) -> Origins:
        objects, inputs = proposal.desired.objects, proposal.desired.inputs
        return Origins(self.source, inputs.snapshot, inputs.build, objects, proposal.plan.renames)

    def reads_as(self, other: GitReader) -> bool:
        def settings(reader: GitReader) -> object:
            records = reader.recorded and reader.recorded.inventory_ref
            config = replace(reader.config, projects=())
            return reader.project, reader.selection, config, records, str(reader.problem)

        return self is other or settings(self) == settings(other)

    @cached_property
    def build_key(self) -> object:
        """The same for two readers of one project, whatever each calls its cluster."""
        project = replace(self.project, context=None, contexts=())
        return self.selection, project, self.connections.get_or_unconnected(self.project.context)

    def _snapshot(
        self, revision: str | None, pinned: Revision | None, shared: SharedReads
    ) -> Snapshot:
        snapshot = self.source.snapshot(revision, shared=shared)
        if pinned is None or snapshot.revision == pinned:
            return snapshot
        if pinned.dirty or pinned.commit is None:
            raise Refused("the content in Git changed while it waited for its turn")
        return replace(self.source.snapshot(pinned.commit), revision=pinned)

    async def config_is_current(self) -> bool:
        """A commit that moves files and their globs together must not be built with the old globs.

        Raises if the config cannot be read now.
        """
        if self.problem:
            return True
        if self.recorded and self.recorded.lineage.controller:  # it takes the rules alone from Git
            now = await asyncio.to_thread(read_rules_of, self.selection, fresh=True)
            return now.contexts == self.config.contexts
        if self.recorded and self.recorded.recipe:
            await asyncio.to_thread(read_config, self.selection, fresh=True, expands=False)
            then = partial(
                resolve,
                self.recorded.recipe,
                self.selection,
                self.project.context,
                self.connections.read,
            )
            return await self.connections.in_thread(then) == (
                self.selection,
                self.config,
                self.project,
            )

        def read() -> tuple[Config, tuple[ProjectConfig, ...]]:
            config = read_governed_config(self.selection, self.connections.read, fresh=True)
            return config, placed_projects(self.selection, config)

        now, placed = await self.connections.fresh.request(
            ("config", self.selection), partial(self.connections.in_thread, read)
        )
        return self.project in placed and replace(now, projects=()) == replace(
            self.config, projects=()
        )

    def unbuilt_now(self) -> Inputs | None:
        """None when Git does not answer, or no longer has the project. It blocks."""
        with suppress(GitopsError):
            return None if self.problem else self._unbuilt(self.source.snapshot(), UNSHARED)
        return None

    def source_state(self) -> SourceState:
        """Where Git stands now, or as much as is known if it does not answer. It blocks."""
        own = Resolved(self.selection, self.config, self.project)
        with suppress(GitopsError):
            return SourceState.of(own, None, UNSHARED)
        return SourceState(Place(None))

    def _rule_book_now(self) -> RuleBook:
        """For a run that changes no rule."""
        own = Resolved(self.selection, self.config, self.project)
        return replace(self.source_state().rule_book(own, dirty=False), committed=False)

    def _descends_now(self) -> Callable[[str], bool | None]:
        state = self.source_state()
        repository, commit = state.place.repository, state.revision.commit
        if repository is None or commit is None:
            return lambda ancestor: None
        return partial(descends_from, repository.folder, commit)

    def _unbuilt(self, snapshot: Snapshot, shared: SharedReads) -> Inputs:
        """It blocks."""
        own, source, namespace = (
            Resolved(self.selection, self.config, self.project),
            self.source,
            self.namespace,
        )
        state = SourceState.of(own, (source.place, snapshot), shared)
        identity, rule_book = (
            source.identity(snapshot, namespace),
            state.rule_book(own, dirty=snapshot.revision.dirty),
        )
        if self.recorded and not self.project.name:  # its label was that of a clone's folder
            identity = replace(identity, name=self.recorded.name)
        if self.today and self.recorded:
            rule_book = self.today._rule_book_now()
            identity = identity if self.recorded.is_empty else identity_in(self.recorded)
        return Inputs(
            source.project,
            identity,
            namespace,
            snapshot,
            NOTHING_BUILT,
            partial(source.descends_from, snapshot, shared=shared),
            rule_book,
            recipe_of(own, source, state, snapshot, namespace),
            partial(source.was_moved_from, snapshot),
            self.recorded.inventory_ref if self.recorded else None,
            self.restores,
        )


def identity_in(recorded: RecordedProject) -> ProjectIdentity:
    lineage = recorded.lineage
    continue_as = lineage.continue_as or recorded.identity
    return ProjectIdentity(
        recorded.identity, recorded.name, continue_as, lineage.repository_id, lineage.path or ""
    )
