"""A config's projects, in their order, kept current as the config changes."""

from __future__ import annotations

import asyncio
import copy
import os
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from core.cluster.exec_plugin import TERMINAL_IS_FREE, LendTerminal
from core.concurrency import stop, together, wait_for_event
from core.config.values import Config, ProjectConfig, Selection, Stage
from core.controllers.values import RELEASE
from core.fleet.order import Order, Turn
from core.model.errors import Ambiguous, ClusterError, GitopsError, Problem, as_failure
from core.model.structs import replace
from core.operations.project import Project
from core.plan.values import Options
from core.records.registry import RecordedProject
from core.session.configs import placed_projects, read_governed_config
from core.session.connections import Connections
from core.session.from_cluster import ClusterProjects, contexts_named, reader_without_git
from core.session.git_watch import LOOK_SECONDS
from core.session.reader import Reader
from core.tools import children

if TYPE_CHECKING:
    from core.operations.diff import Diffs
    from core.projects.expansion import Discovered

__all__ = ["TERMINAL_IS_FREE", "Workspace", "outcomes_of"]

Value = TypeVar("Value")

_TICK_SECONDS = 1.0
_CONFIG_FIRST_SECONDS = 0.25
_GIT_PATIENCE_SECONDS = 1.0


class Workspace:
    def __init__(
        self,
        selection: Selection,
        *,
        on_change: Callable[[], None] | None = None,
        lend_terminal: LendTerminal | None = None,
    ) -> None:
        self.projects: tuple[Project, ...] = ()
        self.order = Order({})
        self.turns: dict[Turn, Project] = {}
        self.config_error: GitopsError | None = None
        self.choices: list[Discovered] = []  # where SOURCE is ambiguous
        self.on_config_error: Callable[[GitopsError], None] = lambda error: None
        self._has_looked = False
        self.selection = selection
        self._on_change = on_change or (lambda: None)
        self._connections = Connections(selection, lend_terminal)
        self._from_cluster = ClusterProjects(selection, self._connections)
        self._is_first_look = True
        self._last_read: tuple[object, list[Reader]] = None, []

    @property
    def diffs(self) -> Diffs:
        from core.operations.diff import Diffs

        return Diffs(self.selection)

    @property
    def unreachable(self) -> Mapping[str, GitopsError]:
        """With --from-cluster: the contexts whose projects are not known."""
        return self._from_cluster.unreachable

    async def open(self, *, needs_git: bool = True) -> None:
        """Finds the projects once, for a command that does one thing."""
        readers = await self._readers(None if needs_git else 0)
        self._use(self._buildable(readers) if needs_git else readers)

    def _buildable(self, readers: list[Reader]) -> list[Reader]:
        """A plain Helm release has no repository, which is no fault unless it was asked for."""
        wanted = [each for each in readers if self.selection.project or not _is_helms(each)]
        return wanted or readers

    def clusters(self, contexts: Sequence[str] = (), home: Path | None = None) -> list[Project]:
        """A handle on each cluster that --context names, for a command that is about all of it."""
        config, selection = Config((), home=home), self.selection
        readers = (
            Reader(selection, config, ProjectConfig(name="all", context=context), self._connections)
            for context in dict.fromkeys(contexts) or contexts_named(selection)
        )
        return [Project(reader, self._on_change) for reader in readers]

    async def clusters_of_source(self) -> list[Project]:
        """A handle on each cluster that SOURCE's config leads to, whichever project is chosen."""
        whole = replace(
            self.selection, project=None, other_projects=(), name=None, namespace=None, expand=False
        )
        config = await self._read_config(whole)
        placed = await asyncio.to_thread(placed_projects, whole, config)
        readers = {
            each.context: Reader(self.selection, config, each, self._connections) for each in placed
        }
        return [Project(reader, self._on_change) for reader in readers.values()]

    def work_on(self, projects: Sequence[Project]) -> None:
        """In place of those that the command line leads to, and in no order."""
        self.projects = tuple(projects)
        for project, label in zip(
            projects, _labels_of([each.reader for each in projects]), strict=True
        ):
            project.label = label
        self.turns = {Turn(project.label, project.context): project for project in projects}
        self.order = Order(dict.fromkeys(self.turns, ()))

    def narrowed_to(self, projects: Collection[Project]) -> Workspace:
        """Some of its projects, for one rollout. As with --project, the others are not awaited."""
        part = copy.copy(self)
        part.turns = {turn: each for turn, each in self.turns.items() if each in projects}
        part.projects = tuple(part.turns.values())
        needs = {turn: [o.project for o in self.order.dependencies(turn)] for turn in part.turns}
        part.order = Order(needs, self.order.stages[:-1])
        return part

    def project_on_record(
        self, recorded: RecordedProject, beside: Project, problem: GitopsError | None = None
    ) -> Project:
        """One that the command line does not lead to, in the cluster of one that it does."""
        reader = beside.reader
        own = reader_without_git(
            recorded, reader.selection, reader.config, beside.context, self._connections, problem
        )
        return Project(own, self._on_change)

    def choose(self, found: Discovered) -> None:
        """One of `choices` and all that it declares, from the next look at the config on."""
        expand = self.selection.expand or bool(found.declares)
        self.selection = replace(self.selection, project=found.label, expand=expand)
        self.choices = []
        self._connections.git.stirred.set()

    async def _offer_choices(self) -> None:
        """Once, at the first error: a missing cluster keeps an ambiguous SOURCE from showing."""
        failed = self.config_error or any(project.view.error for project in self.projects)
        if failed and not (self._has_looked or self.selection.from_cluster):
            from core.operations.discover import choices_if_ambiguous

            self._has_looked = True
            self.choices = await asyncio.to_thread(choices_if_ambiguous, self.selection)
            self._on_change()

    async def _read_config(self, selection: Selection) -> Config:
        read = partial(read_governed_config, selection, self._connections.read)
        return await self._connections.in_thread(read)

    async def _readers(self, patience: float | None) -> list[Reader]:
        selection = self.selection
        if selection.or_from_cluster and self._is_first_look:
            from core.operations.discover import has_nothing_to_deploy

            self._is_first_look = False
            if await asyncio.to_thread(has_nothing_to_deploy, selection):
                self.selection = selection = replace(selection, from_cluster=True)
        if selection.from_cluster:
            return await self._from_cluster.readers(patience)
        config = await self._read_config(selection)
        if config.has_alternatives:
            message = "several projects were found, and they may be meant for different clusters"
            raise Ambiguous([Problem(message)])
        placed = await asyncio.to_thread(placed_projects, selection, config)
        if (selection, config, placed) != self._last_read[0]:
            readers = [Reader(selection, config, project, self._connections) for project in placed]
            self._last_read = (selection, config, placed), readers
        return self._last_read[1]

    def _use(self, readers: list[Reader]) -> bool:
        """Whether anything changed. A project whose settings are as before goes on undisturbed.

        A run ends under the settings that it was approved with. The others do not wait for it.
        """
        labels = _labels_of(readers)
        old = {(each.label, each.reader.project.context): each for each in self.projects}
        projects = []
        for reader, label in zip(readers, labels, strict=True):
            project = old.pop((label, reader.project.context), None)
            if project and project.running:
                project.is_outdated = not project.reader.reads_as(reader)
            elif project is None or project.is_outdated or not project.reader.reads_as(reader):
                project = Project(reader, self._on_change, label)
            projects.append(project)
        for leaving in (each for each in old.values() if each.running):
            leaving.is_outdated = True
            projects.append(leaving)
        if tuple(projects) == self.projects:
            return False
        self.projects = tuple(projects)
        for gone in self._connections.inventory_refs.keys() - {p.reader.project for p in projects}:
            del self._connections.inventory_refs[gone]
        self._put_in_order(next((r.config.stages for r in readers if r.config.stages), ()))
        return True

    def _put_in_order(self, stages: Sequence[Stage]) -> None:
        # Without an order, the current context is not looked up this early.
        ordered = stages or any(project.reader.project.depends_on for project in self.projects)
        self.turns = {
            Turn(p.label, p.context if ordered else p.reader.project.context or ""): p
            for p in self.projects
        }
        needs = {turn: project.reader.project.depends_on for turn, project in self.turns.items()}
        self.order = Order(needs, stages)
        for turn, project in self.turns.items():
            project.dependencies = tuple(self.turns[t] for t in self.order.dependencies(turn))
            project.dependants = tuple(self.turns[t] for t in self.order.dependants(turn))
            project.ahead = tuple(self.turns[t] for t in self.order.ahead_of(turn))
        self._connections.projects = Counter(each.reader.project.context for each in self.projects)

    @property
    def is_fleet(self) -> bool:
        several = len({project.reader.project.context for project in self.projects}) > 1
        by_config = any(project.reader.config.is_fleet for project in self.projects)
        return by_config or (self.selection.from_cluster and several)

    @property
    def is_rollout(self) -> bool:
        """Whether the projects belong together, by an order or as a fleet."""
        return not self.order.is_free or self.is_fleet

    def in_running_order(self) -> list[Project]:
        order = self.order
        turns = sorted(order.turns, key=lambda t: (order.stage_of(t), len(order.dependencies(t))))
        return [self.turns[turn] for turn in turns]

    def by_project(self, found: Mapping[Project, Value]) -> list[dict[Project, Value]]:
        """Each project's values for its clusters, in the order in which they would run."""
        grouped: dict[str, dict[Project, Value]] = {}
        for project in filter(found.__contains__, self.in_running_order()):
            grouped.setdefault(project.label, {})[project] = found[project]
        return list(grouped.values())

    def title(self, project: Project) -> str:
        """Its name, and its context if that is needed to tell it from the others."""
        spread = sum(turn.project == project.label for turn in self.turns) > 1
        return f"{project.view.name} on {project.context}" if spread else project.view.name

    async def follow(
        self, work: Callable[[Project], Coroutine[Any, Any, None]] | None = None
    ) -> None:
        """Keeps the config and each project's view current for a person, until cancelled.

        With `work`, that is run for each project instead, and nobody is there to ask.
        """
        attended, git = work is None, self._connections.git
        work = work or partial(Project.follow, options=Options(), for_a_person=True)
        workers: dict[Project, asyncio.Task[None]] = {}
        listening = asyncio.create_task(git.files.run())
        try:
            while True:
                began = time.monotonic()
                await self._reload_then_look(attended=attended, was_stirred=git.stirred.is_set())
                await stop([workers.pop(gone) for gone in workers.keys() - set(self.projects)])
                for new in (project for project in self.projects if project not in workers):
                    workers[new] = asyncio.create_task(work(new))
                    workers[new].add_done_callback(lambda _: git.stirred.set())
                await asyncio.sleep(min(time.monotonic() - began, _TICK_SECONDS))
                await self._until_reload_is_due(attended)
                for ended in filter(asyncio.Task.done, workers.values()):
                    ended.result()
        finally:
            await stop([listening, *workers.values()])

    async def _reload_then_look(self, *, attended: bool, was_stirred: bool) -> None:
        """A commit may change a project's settings with its files. A slow config holds none up."""
        git = self._connections.git
        git.stirred.clear()
        reloaded = asyncio.Event()

        async def reload() -> None:
            await self._reload(attended=attended)
            reloaded.set()

        async def look() -> None:
            await wait_for_event(reloaded, _CONFIG_FIRST_SECONDS)
            if was_stirred:
                git.look_at_the_disk()

        await together(reload(), look())
        git.files.watch(self, self._config_folders())

    def _config_folders(self) -> set[str]:
        config = self.projects[0].reader.config if self.projects else Config(())
        folders = {str(config.home or self.selection.source)}
        if config.home and config.file:
            folders.add(os.path.dirname(os.path.realpath(config.file)))
        return folders

    async def _until_reload_is_due(self, attended: bool) -> None:
        projects, stirred = self.projects, self._connections.git.stirred
        seconds = min([LOOK_SECONDS, *(each.reader.project.poll_interval for each in projects)])
        if self.config_error or self.selection.from_cluster or any(p.is_outdated for p in projects):
            seconds = _TICK_SECONDS
        due = time.monotonic() + seconds
        while not stirred.is_set() and (left := due - time.monotonic()) > 0:
            await wait_for_event(stirred, min(left, _TICK_SECONDS) if attended else left)
            if attended:
                await self._offer_choices()

    async def close(self) -> None:
        runs = [project.run for project in self.projects if project.run]
        for run in runs:
            run.abort()
        await asyncio.gather(*(run.wait() for run in runs))
        children.stop_all()
        await self._from_cluster.close()
        await self._connections.close()

    async def _reload(self, *, attended: bool) -> None:
        error: GitopsError | None = None
        try:
            readers = await self._readers(_GIT_PATIENCE_SECONDS)
            if self._use(readers if attended else self._buildable(readers)):
                self._on_change()
            error = self._from_cluster.none_found
            for context, cause in self.unreachable.items():
                error = ClusterError(f"the projects of {context} are not known: {cause}")
        except Exception as failure:
            error = as_failure(failure)
        if str(error) != str(self.config_error):
            self.config_error = error
            self._on_change()
            if error:
                self.on_config_error(error)


def _is_helms(reader: Reader) -> bool:
    return reader.controller is not None and reader.controller.key.group_kind == RELEASE


def _labels_of(readers: list[Reader]) -> list[str]:
    """Records of two namespaces may have one name."""
    names = [each.recorded.name if each.recorded else each.source.label for each in readers]
    counts = Counter(zip(names, (each.project.context for each in readers), strict=True))
    return [
        f"{name}/{each.recorded.namespace}"
        if each.recorded and counts[name, each.project.context] > 1
        else name
        for name, each in zip(names, readers, strict=True)
    ]


async def outcomes_of(
    jobs: Mapping[Project, Awaitable[Value]],
) -> tuple[dict[Project, Value], dict[Project, GitopsError]]:
    """Side by side. One project's failure does not stop the others."""
    done: dict[Project, Value] = {}
    failed: dict[Project, GitopsError] = {}
    outcomes = await asyncio.gather(*jobs.values(), return_exceptions=True)
    for project, outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, Exception):
            failed[project] = as_failure(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            done[project] = outcome
    return done, failed
