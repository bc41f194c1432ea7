"""One project in the console: its panes, and which of them are in front."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from core.plan.values import Plan, Task
from core.session.values import ProjectView
from tui.background import Background
from tui.log_feed import LogFeed
from tui.panes.cause import LOG_LINES
from tui.panes.diff import DiffPane
from tui.panes.events import EventsPane
from tui.panes.hooks import HookLogs, HooksPane
from tui.panes.jenkins import JenkinsPane
from tui.panes.live import LivePane
from tui.panes.logs import LogsPane
from tui.panes.objects import ObjectsPane
from tui.panes.sync_history import HistoryPane
from tui.panes.waves import WavesPane
from tui.panes.whole_plan import PlanPane
from tui.project_status import ProjectStatus
from tui.tracked_run import TrackedRun
from tui.widgets.viewport import Viewport

if TYPE_CHECKING:
    from core.operations.operation import Run
    from core.operations.project import Project


class ProjectScreen:
    def __init__(
        self, project: Project | None, keys: Mapping[str, str], background: Background
    ) -> None:
        """Without a project, it is what shows while the config is read, or cannot be."""
        self.project = project
        self.status = status = ProjectStatus(project.view if project else ProjectView(""), keys)
        self.objects = ObjectsPane(status)
        new_feed = partial(LogFeed, project, background)
        self._hook_logs = HookLogs(new_feed)
        self.diff = DiffPane(
            status, self.objects, self._with_object, self._explain, background, new_feed(LOG_LINES)
        )
        self.waves = WavesPane(status, self._hook_logs)
        self.hooks = HooksPane(status, self._hook_logs)
        self.events = EventsPane(status)
        self.jenkins = JenkinsPane(status)
        self.history = HistoryPane(status)
        self.logs = LogsPane(status, self.objects, new_feed())
        self.live = LivePane(status, self.objects, project, background)
        self.plan = PlanPane(status, background, lambda: self.diff.style, self._explain)
        self.tabs: tuple[Viewport, ...] = (
            *(self.diff, self.waves, self.hooks, self.events, self.jenkins),
            *(self.history, self.logs, self.live, self.plan),
        )
        self.tab: Viewport = self.diff
        self.pane_focused = False
        self.run: Run | None = None
        self._follows_jenkins = False

    @property
    def focus(self) -> Viewport:
        return self.tab if self.pane_focused or self.status.view.plan is None else self.objects

    def _with_object(self, task: Task) -> Task:
        return self.project.inspector.with_object(task) if self.project else task

    async def _explain(self, task: Task) -> Task:
        return await self.project.inspector.explain(task) if self.project else task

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
        earlier = self.status.on_record
        self.status.own_run = TrackedRun(self.status.now, plan, earlier.started if earlier else 0.0)
        self.objects.selected.clear()
        self.show(self.waves)

    def read(self, now: float) -> None:
        """Takes in what the project has learnt since the last frame."""
        status = self.status
        status.now = now
        if self.project:
            status.view, status.jenkins = self.project.view, self.project.jenkins
            status.last_contact = self.project.last_contact
        if self.run and status.own_run:
            status.own_run.read(self.run.events, now)
            if self.run.started_as is not None:
                status.own_run.after, status.own_run.recorded = self.run.started_as, True
        self._hook_logs.follow_running(status.shown_run)
