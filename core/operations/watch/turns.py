"""The order and the stages under `--watch`, judged from what each cluster records and shows.

Nothing is remembered but how long a soak has lasted, so every replica comes to the same verdict.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping

from core.fleet.order import Delay, Order, State, Turn
from core.operations.project import Project
from core.operations.watch.deployed import failures_of, is_undeployed, obstacle_to, work_to_do
from core.operations.workspace import Workspace
from core.operations.writers import Writers
from core.plan.proposal import Proposal
from core.plan.values import Options, Work
from core.session.values import Link, ProjectView

_GAP_SECONDS = 0.2


class Turns:
    def __init__(self, workspace: Workspace, options: Options) -> None:
        self._workspace = workspace
        self.syncing: set[Project] = set()
        self.writers = Writers()
        self._options = options
        self._order = Order({})
        self._projects: Mapping[Turn, Project] = {}
        self._turns: dict[Project, Turn] = {}
        self._well: dict[Project, tuple[str, float]] = {}  # with this content, since then
        self._states: dict[Turn, State] = {}
        self._delays: dict[Turn, Delay] = {}
        self._stirred = asyncio.Event()
        self._judged: dict[Project, tuple[object, object, State]] = {}

    def _follow_config(self) -> None:
        projects, order = self._workspace.turns, self._workspace.order
        if order is not self._order:
            self._projects, self._order, self._judged = projects, order, {}
            for turn in self._delays.keys() & projects.keys():
                projects[turn].published.set()
            self._states, self._delays = {}, {}
            self._turns = {project: turn for turn, project in projects.items()}
            self._well = {p: since for p, since in self._well.items() if p in self._turns}

    def leads(self, project: Project) -> bool:
        self._follow_config()
        return project in self._turns and bool(self._order.behind(self._turns[project]))

    def stir(self) -> None:
        """A project has changed. A soak starts over for what is seen unwell."""
        self._stirred.set()

    async def run(self) -> None:
        while True:
            await self._stirred.wait()
            self._stirred.clear()
            self._look()
            if State.SYNCED in self._states.values():  # its soak ends by the clock
                self.stir()
            await asyncio.sleep(_GAP_SECONDS)

    def _look(self) -> None:
        self._follow_config()
        if not self._order.is_free:
            self._states = {turn: self._state(turn, p) for turn, p in self._projects.items()}
            before, self._delays = self._delays, self._order.delays(self._states)
            for turn in before.keys() | self._delays.keys():
                if before.get(turn) != self._delays.get(turn):
                    self._projects[turn].published.set()

    def delay_on(self, project: Project, *, now: bool) -> Delay | None:
        """Why it may not be given new content; as last seen, unless `now`."""
        if now:
            self._look()
        return self._delays.get(self._turns[project]) if project in self._turns else None

    async def may_start(self, project: Project) -> bool:
        self._follow_config()
        if self._order.is_free:
            return True
        if (turn := self._turns.get(project)) is None:
            return False
        # Those ahead may not have heard of the commit yet, and look done.
        views = (self._projects[other].live_view for other in self._order.ahead_of(turn))
        await asyncio.gather(*(view.caught_up() for view in views if view))
        self._look()
        return turn not in self._delays and self._states.get(turn) in (State.WAITING, State.FAILED)

    def _state(self, turn: Turn, project: Project) -> State:
        view = project.view
        seen = project.live_view.proposal if project.live_view else None
        if view.error is None and (seen is None or view.link is not Link.LIVE):
            return State.RUNNING if project in self.syncing else State.UNPLANNED
        well = self._well.pop(project, None)
        if project in self.syncing or (view.other_run and view.other_run.alive):
            return State.RUNNING
        if view.error is not None or seen is None:
            return State.LEFT_OUT
        judged = self._judged.get(project)
        if judged is None or judged[0] is not view or judged[1] is not seen:
            judged = self._judged[project] = view, seen, self._verdict(view, seen)
        if judged[2] is not State.SYNCED:
            return judged[2]
        if well is None or well[0] != seen.desired.content:
            well = (seen.desired.content, time.monotonic())
        self._well[project] = well
        soak = self._order.stages[self._order.stage_of(turn)].soak
        return State.DONE if time.monotonic() >= well[1] + soak else State.SYNCED

    def _verdict(self, view: ProjectView, seen: Proposal) -> State:
        if view.read_only and not seen.plan.in_sync:
            return State.LEFT_OUT
        if not view.read_only and is_undeployed(seen, self._options):
            if failures_of(view.history, seen.desired.content):
                return State.FAILED
            return State.LEFT_OUT if obstacle_to(seen) else State.WAITING
        is_healthy = all(each.settled for each in view.health.values())
        has_drifted = Work.OBJECTS in work_to_do(seen, self._options)
        return State.SYNCED if is_healthy and not has_drifted else State.FAILED
