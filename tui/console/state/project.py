"""One project in the console, whether or not its screen is open."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from textual.dom import DOMNode

from core.plan.values import Plan
from tui.console.state.hook_logs import HookLogs
from tui.console.state.log_feed import LogFeed
from tui.console.state.project_status import ProjectStatus
from tui.console.state.tracked_run import TrackedRun

if TYPE_CHECKING:
    from core.operations.operation import Run
    from core.operations.project import Project


class ProjectState:
    def __init__(self, project: Project, keys: Mapping[str, str], app: DOMNode) -> None:
        self.project = project
        self.status = ProjectStatus(project.view, keys)
        self.hook_logs = HookLogs(partial(LogFeed, project, app))
        self.run: Run | None = None

    def began(self, run: Run, plan: Plan | None = None) -> None:
        self.run = run
        earlier = self.status.on_record
        self.status.own_run = TrackedRun(self.status.now, plan, earlier.started if earlier else 0.0)

    def read(self, now: float) -> None:
        """Takes in what the project has learnt since the screen was last redrawn."""
        status = self.status
        status.now, status.last_contact = now, self.project.last_contact
        status.view, status.jenkins = self.project.view, self.project.jenkins
        self.read_own_run(now)
        self.hook_logs.follow_running(status.shown_run)

    def read_own_run(self, now: float) -> None:
        status = self.status
        if self.run and status.own_run:
            status.own_run.read(self.run.events, now)
            if self.run.started_as is not None:
                status.own_run.after, status.own_run.recorded = self.run.started_as, True
