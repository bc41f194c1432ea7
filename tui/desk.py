"""One project in the console: its panes, and which of them are in front."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from core.model.plan import Plan, Task
from core.model.view import ProjectView
from tui.background import Background
from tui.facts import Facts
from tui.panes.diff import DiffPane
from tui.panes.events import EventsPane
from tui.panes.history import HistoryPane
from tui.panes.hooks import HooksPane
from tui.panes.jenkins import JenkinsPane
from tui.panes.logs import LogsPane
from tui.panes.objects import ObjectsPane
from tui.panes.waves import WavesPane
from tui.progress import Progress
from tui.widgets.viewport import Viewport

if TYPE_CHECKING:
    from core.workspace import Project, Run


class Desk:
    def __init__(
        self, project: Project | None, keys: Mapping[str, str], background: Background
    ) -> None:
        """Without a project, it is what shows while the config is read, or cannot be."""
        self.project = project
        self.facts = facts = Facts(project.view if project else ProjectView(""), keys)
        self.objects = ObjectsPane(facts)
        self.diff = DiffPane(facts, self.objects, self._explain, background)
        self.waves = WavesPane(facts)
        self.hooks = HooksPane(facts)
        self.events = EventsPane(facts)
        self.jenkins = JenkinsPane(facts)
        self.history = HistoryPane(facts)
        self.logs = LogsPane(facts, background)
        self.tabs: tuple[Viewport, ...] = (
            *(self.diff, self.waves, self.hooks, self.events),
            *(self.jenkins, self.history, self.logs),
        )
        self.tab: Viewport = self.diff
        self.pane_focused = False
        self.run: Run | None = None
        self._follows_jenkins = False

    @property
    def focus(self) -> Viewport:
        return self.tab if self.pane_focused or self.facts.view.plan is None else self.objects

    async def _explain(self, task: Task) -> Task:
        return await self.project.explain(task) if self.project else task

    def show(self, tab: Viewport) -> None:
        self.tab, self.pane_focused = tab, tab.takes_focus
        if tab is self.jenkins:
            self.follow_jenkins()

    def follow_jenkins(self) -> None:
        if self.project and not self._follows_jenkins:
            self._follows_jenkins = True
            self.project.follow_jenkins()

    def began(self, run: Run, plan: Plan | None = None) -> None:
        self.run = run
        self.facts.progress = Progress(self.facts.now, plan)
        self.objects.selected.clear()
        self.show(self.waves)

    def read(self, now: float) -> None:
        """Takes in what the project has learnt since the last frame."""
        facts = self.facts
        facts.now = now
        if self.project:
            facts.view, facts.jenkins = self.project.view, self.project.jenkins
            facts.last_contact = self.project.last_contact
        if self.run and facts.progress:
            facts.progress.read(self.run.events, now)
