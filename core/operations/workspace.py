"""A config's projects, in their order, kept current as the config changes."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import partial
from typing import Any, TypeVar

from core.cluster.exec_plugin import TERMINAL_IS_FREE, LendTerminal
from core.concurrency import stop
from core.config.values import Config, Selection
from core.fleet.order import Order, Turn
from core.model.errors import Ambiguous, GitopsError, Problem, as_failure
from core.model.structs import replace
from core.operations.diff import Diffs
from core.operations.discover import choices_if_ambiguous
from core.operations.project import Project
from core.plan.values import Options
from core.projects.expansion import Discovered
from core.session.configs import placed_projects, read_config
from core.session.connections import Connections
from core.session.reader import Reader
from core.tools import children

__all__ = ["TERMINAL_IS_FREE", "Workspace", "outcomes_of"]

Value = TypeVar("Value")

_RELOAD_SECONDS = 1.0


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
        self._has_looked = False
        self.selection = selection
        self._on_change = on_change or (lambda: None)
        self._connections = Connections(selection, lend_terminal)
        self._config: Config | None = None

    @property
    def diffs(self) -> Diffs:
        return Diffs(self.selection)

    async def open(self) -> None:
        """Reads the config once, for a command that does one thing."""
        self.use(await asyncio.to_thread(read_config, self.selection))

    def choose(self, found: Discovered) -> None:
        """One of `choices` and all that it declares, from the next look at the config on."""
        expand = self.selection.expand or bool(found.declares)
        self.selection = replace(self.selection, project=found.label, expand=expand)
        self._config, self.choices = None, []

    async def _offer_choices(self) -> None:
        """Once, at the first error: a missing cluster keeps an ambiguous SOURCE from showing."""
        failed = self.config_error or any(project.view.error for project in self.projects)
        if failed and not self._has_looked:
            self._has_looked = True
            self.choices = await asyncio.to_thread(choices_if_ambiguous, self.selection)
            self._on_change()

    def use(self, config: Config) -> None:
        """A project whose settings are as before goes on undisturbed."""
        if config.has_alternatives:
            message = "several projects were found, and they may be meant for different clusters"
            raise Ambiguous([Problem(message)])
        placed = placed_projects(self.selection, config)
        old, self._config = self._config, config
        alike = old is not None and replace(old, projects=()) == replace(config, projects=())
        kept = {each.reader.project: each for each in self.projects} if alike else {}
        for gone in self._connections.inventory_refs.keys() - set(placed):
            del self._connections.inventory_refs[gone]
        self.projects = tuple(
            kept.get(project)
            or Project(Reader(self.selection, config, project, self._connections), self._on_change)
            for project in placed
        )
        self._put_in_order(config)

    def _put_in_order(self, config: Config) -> None:
        # Without an order, the current context is not looked up this early.
        ordered = config.stages or any(project.depends_on for project in config.projects)
        self.turns = {
            Turn(p.label, p.context if ordered else p.reader.project.context or ""): p
            for p in self.projects
        }
        needs = {turn: project.reader.project.depends_on for turn, project in self.turns.items()}
        self.order = Order(needs, config.stages)
        for turn, project in self.turns.items():
            project.dependencies = tuple(self.turns[t] for t in self.order.dependencies(turn))
            project.ahead = tuple(self.turns[t] for t in self.order.ahead_of(turn))

    @property
    def is_fleet(self) -> bool:
        return self._config is not None and self._config.is_fleet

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
        attended = work is None
        work = work or partial(Project.follow, options=Options(), for_a_person=True)
        workers: dict[Project, asyncio.Task[None]] = {}
        try:
            while True:
                await self._reload()
                await stop([workers.pop(gone) for gone in workers.keys() - set(self.projects)])
                for new in (project for project in self.projects if project not in workers):
                    workers[new] = asyncio.create_task(work(new))
                await asyncio.sleep(_RELOAD_SECONDS)
                if attended:
                    await self._offer_choices()
                for ended in filter(asyncio.Task.done, workers.values()):
                    ended.result()
        finally:
            await stop(workers.values())

    async def close(self) -> None:
        runs = [project.run for project in self.projects if project.run]
        for run in runs:
            run.abort()
        await asyncio.gather(*(run.wait() for run in runs))
        children.stop_all()
        await self._connections.close()

    async def _reload(self) -> None:
        error = None
        try:
            config = await asyncio.to_thread(read_config, self.selection)
            placed = await asyncio.to_thread(placed_projects, self.selection, config)
            moved = config != self._config or placed != tuple(
                p.reader.project for p in self.projects
            )
            # A run ends under the settings that it was approved with.
            if moved and not any(project.running for project in self.projects):
                self.use(config)
                self._on_change()
        except Exception as failure:
            error = as_failure(failure)
        if str(error) != str(self.config_error):
            self.config_error = error
            self._on_change()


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
