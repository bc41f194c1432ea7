"""The one door for front ends: a config's projects, each with its plans, runs and view."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from core.cluster.client import stop, together
from core.cluster.exec_plugin import LendTerminal
from core.config.values import Config, Selection
from core.fleet.order import Order, Turn
from core.model.errors import Ambiguous, GitopsError, Problem, as_failure
from core.model.structs import replace
from core.operations.project import Project
from core.operations.rollout.planning import Plans, Propose, answered, plan_all
from core.operations.rollout.rollout import Ready, Rollout, RolloutListener
from core.operations.watch.loop import Watching, WatchLoop
from core.operations.watch.turns import Turns
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.session.connections import Connections
from core.session.diffs import Diffs
from core.session.placing import choices_if_ambiguous, placed_projects, read_config
from core.session.reader import Reader
from core.source.git import stop_all as stop_fetches
from core.sync.run import Run
from core.sync.run_options import RunOptions

if TYPE_CHECKING:
    from core.projects.expansion import Discovered

__all__ = [
    "Plans",
    "Project",
    "Proposal",
    "Ready",
    "Rollout",
    "RolloutListener",
    "Run",
    "Watching",
    "Workspace",
    "answered",
]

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
        self._turns: dict[Turn, Project] = {}
        self.config_error: GitopsError | None = None
        self.choices: list[Discovered] = []  # where SOURCE is ambiguous
        self._has_looked = False
        self._selection = selection
        self._on_change = on_change or (lambda: None)
        self._connections = Connections(selection, lend_terminal)
        self._config: Config | None = None

    @property
    def diffs(self) -> Diffs:
        return Diffs(self._selection)

    async def open(self) -> None:
        """Reads the config once, for a command that does one thing."""
        self.use(await asyncio.to_thread(read_config, self._selection))

    def choose(self, found: Discovered) -> None:
        """One of `choices` and all that it declares, from the next look at the config on."""
        expand = self._selection.expand or bool(found.declares)
        self._selection = replace(self._selection, project=found.label, expand=expand)
        self._config, self.choices = None, []

    async def _offer_choices(self) -> None:
        """Once, at the first error: a missing cluster keeps an ambiguous SOURCE from showing."""
        failed = self.config_error or any(project.view.error for project in self.projects)
        if failed and not self._has_looked:
            self._has_looked = True
            self.choices = await asyncio.to_thread(choices_if_ambiguous, self._selection)
            self._on_change()

    def use(self, config: Config) -> None:
        """A project whose settings are as before goes on undisturbed."""
        if config.has_alternatives:
            message = "several projects were found, and they may be meant for different clusters"
            raise Ambiguous([Problem(message)])
        placed = placed_projects(self._selection, config)
        old, self._config = self._config, config
        alike = old is not None and replace(old, projects=()) == replace(config, projects=())
        kept = {each.reader.project: each for each in self.projects} if alike else {}
        for gone in self._connections.inventory_refs.keys() - set(placed):
            del self._connections.inventory_refs[gone]
        self.projects = tuple(
            kept.get(project)
            or Project(Reader(self._selection, config, project, self._connections), self._on_change)
            for project in placed
        )
        self._put_in_order(config)

    def _put_in_order(self, config: Config) -> None:
        # Without an order, the current context is not looked up this early.
        ordered = config.stages or any(project.depends_on for project in config.projects)
        self._turns = {
            Turn(p.reader.source.label, p.context if ordered else p.reader.project.context or ""): p
            for p in self.projects
        }
        needs = {turn: project.reader.project.depends_on for turn, project in self._turns.items()}
        self.order = Order(needs, config.stages)
        for turn, project in self._turns.items():
            project.dependencies = tuple(self._turns[t] for t in self.order.dependencies(turn))
            project.ahead = tuple(self._turns[t] for t in self.order.ahead_of(turn))

    @property
    def is_rollout(self) -> bool:
        """Whether the projects belong together, by an order or as a fleet."""
        return not self.order.is_free or (self._config is not None and self._config.is_fleet)

    def in_running_order(self) -> list[Project]:
        order = self.order
        turns = sorted(order.turns, key=lambda t: (order.stage_of(t), len(order.dependencies(t))))
        return [self._turns[turn] for turn in turns]

    def title(self, project: Project) -> str:
        """Its name, and its context if that is needed to tell it from the others."""
        label = project.reader.source.label
        spread = sum(turn.project == label for turn in self._turns) > 1
        return f"{project.view.name} on {project.context}" if spread else project.view.name

    def plan_all(self, propose: Propose) -> Plans:
        """Starts to plan every project, each with what its dependencies bring."""
        return plan_all(self._turns, self.order, propose)

    def rollout(self, run_options: RunOptions, listener: RolloutListener) -> Rollout:
        return Rollout(self._turns, self.order, run_options, listener)

    async def follow(self, watching: Watching | None = None) -> None:
        """Runs each project in a worker of its own, until cancelled. `watching` syncs it too."""

        async def work(project: Project) -> None:
            if watching is None:
                await project.follow(Options(), for_a_person=True)
            else:
                viewing = project.follow(watching.options, for_a_person=False)
                await together(viewing, WatchLoop(project, watching, turns).run())

        turns = Turns(watching.options if watching else Options())
        workers: dict[Project, asyncio.Task[None]] = {}
        try:
            while True:
                await self._reload()
                turns.use(self._turns, self.order)
                await stop([workers.pop(gone) for gone in workers.keys() - set(self.projects)])
                for new in (project for project in self.projects if project not in workers):
                    workers[new] = asyncio.create_task(work(new))
                await asyncio.sleep(_RELOAD_SECONDS)
                if watching is None:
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
        stop_fetches()
        await self._connections.close()

    async def _reload(self) -> None:
        error = None
        try:
            config = await asyncio.to_thread(read_config, self._selection)
            placed = await asyncio.to_thread(placed_projects, self._selection, config)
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
