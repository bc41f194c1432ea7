"""What all screens share: the projects, which of them is open, and the user's keys."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from textual import events
from textual.dom import DOMNode

from core.health.values import HealthState
from core.model.errors import GitopsError
from core.plan.values import Plan
from tui.console.host import Host, host_of
from tui.console.keymap import Keymap, spelled
from tui.console.state.project import ProjectState
from tui.console.state.project_status import ProjectStatus
from tui.console.state.rollout import RolloutState
from tui.console.user_commands import UserCommand
from tui.presentation.lines import Span
from tui.presentation.signs import ENDINGS

if TYPE_CHECKING:
    from core.operations.operation import Run
    from core.operations.pod_access import PortForward
    from core.operations.project import Project
    from core.operations.workspace import Workspace

_MESSAGE_SECONDS = 5


class Guide(Protocol):
    """Leads a newcomer through the demo."""

    def hint(self, status: ProjectStatus) -> str: ...

    def hint_at_home(self, statuses: list[ProjectStatus]) -> str: ...

    def next_act(self) -> str: ...


class ConsoleState:
    def __init__(
        self,
        keymap: Keymap,
        commands: Sequence[UserCommand] = (),
        banner: str | None = None,
        guide: Guide | None = None,
    ) -> None:
        self.keymap, self.banner, self.guide = keymap, banner, guide
        self.keys = {id: spelled(keys[0]) if keys else f":{id}" for id, keys in keymap.items()}
        self.clock: Callable[[], float] = time.time
        self.workspace: Workspace | None = None
        self.projects: list[ProjectState] = []
        self.opened: ProjectState | None = None  # None: the home screen is in front
        self.on_opening: str | None = None  # an action to do once that project's screen is up
        self.last_opened: ProjectState | None = None  # for the cursor at home
        self.message: Span | None = None
        self.commands = commands
        self.rollout: RolloutState | None = None  # the latest sync of several projects
        self.forwards: dict[PortForward, Run] = {}
        self.quits_when_idle = False
        self._said_at = 0.0

    @property
    def config_error(self) -> GitopsError | None:
        return self.workspace.config_error if self.workspace else None

    @property
    def running(self) -> list[ProjectState]:
        """Those with a run of this console under way."""
        return [each for each in self.projects if each.status.running]

    @property
    def is_busy(self) -> bool:
        return bool(self.running) or self.live_rollout is not None

    @property
    def live_rollout(self) -> RolloutState | None:
        return self.rollout if self.rollout and self.rollout.is_running else None

    @property
    def live_forwards(self) -> dict[PortForward, Run]:
        listening = ((each, run) for each, run in self.forwards.items() if each.address.done())
        return {each: run for each, run in listening if not run.finished}

    def forget_rollout(self) -> None:
        self.rollout = None
        for each in self.projects:
            each.status.turn = each.status.turn_note = ""

    async def stop_work(self) -> None:
        """Before the workspace closes, so that no run begins while it does."""
        for run in self.forwards.values():
            run.abort()
        if rollout := self.live_rollout:
            rollout.run.abort()
            await rollout.run.ended

    def began(self, project: Project, run: Run, plan: Plan) -> None:
        for each in self.projects:
            if each.project is project:
                each.began(run, plan)

    @property
    def has_home(self) -> bool:
        """Whether there is more to see than one project."""
        from_cluster = self.workspace is not None and self.workspace.selection.from_cluster
        return from_cluster or len(self.projects) != 1

    def is_bound(self, key: events.Key) -> bool:
        return any(key.key in keys or key.character in keys for keys in self.keymap.values())

    def open(self, project: ProjectState | None, then: str | None = None) -> None:
        self.last_opened = project or self.opened
        self.opened, self.on_opening = project, then
        if project and self.rollout and self.rollout.run.went_well:
            self.forget_rollout()  # or its green would stand over whatever happens next

    def in_running_order(self) -> list[ProjectState]:
        known = {each.project: each for each in self.projects}
        ordered = self.workspace.in_running_order() if self.workspace else []
        return [known[project] for project in ordered if project in known]

    def place_of(self, project: ProjectState) -> str:
        if len(self.projects) < 2 or project not in self.projects:
            return ""
        return f"project {self.projects.index(project) + 1} of {len(self.projects)}"

    def next_unhealthy(self, after: ProjectState | None) -> ProjectState | None:
        """Another project with a degraded object, or else with one that is not ready."""
        at = self.projects.index(after) + 1 if after in self.projects else 0
        others = [p for p in self.projects[at:] + self.projects[:at] if p is not after]
        ailing = [p for p in others if p.status.worst_health not in (None, HealthState.MISSING)]
        degraded = (p for p in ailing if p.status.worst_health is HealthState.DEGRADED)
        return next(degraded, ailing[0] if ailing else None)

    def say(self, text: str, role: str = "title") -> None:
        self.message, self._said_at = (text, role), self.clock()

    def read(self, app: DOMNode) -> None:
        """Brings everything up to date, before the screen is redrawn."""
        now = self.clock()
        self._match_projects(app)
        for each in self.projects:
            each.read(now)
            each.status.config_error = self.config_error
            self._announce(each, host_of(app))
        if self.rollout:
            self.rollout.mark_turns(self.projects)
            self._announce_rollout(self.rollout, host_of(app))
        if now - self._said_at > _MESSAGE_SECONDS:
            self.message = None

    def _match_projects(self, app: DOMNode) -> None:
        current = self.workspace.projects if self.workspace else ()
        known = {each.project: each for each in self.projects}
        if tuple(known) == tuple(current):
            return
        projects = [known.get(p) or ProjectState(p, self.keys, app) for p in current]
        # A run outlives a reload of the config that drops its project.
        projects += [
            each for each in known.values() if each.status.running and each not in projects
        ]
        is_first, self.projects = not self.projects, projects
        if self.opened and self.opened not in projects:
            was = self.opened.status.view
            named = [each for each in projects if each.status.view.name == was.name]
            same = (each for each in named if each.status.view.context == was.context)
            self.open(next(same, named[0] if named else None))
            is_first = self.opened is None
        if is_first and not self.has_home:
            self.open(projects[0])

    def _announce_rollout(self, rollout: RolloutState, host: Host) -> None:
        was, rollout.announced = rollout.announced, rollout.look
        if was != rollout.look:
            host.set_title(f"{len(rollout.run.syncs)} projects: {rollout.look.word}")
            if rollout.look.role != "busy":
                host.ring()

    def _announce(self, project: ProjectState, host: Host) -> None:
        """A run that ends or pauses is for ears and for the window's title too."""
        status = project.status
        shown = status.shown_run
        if shown is None:
            return
        run, ending = shown.run, shown.ending
        state = (
            ending.outcome if ending else f"paused before {run.paused}" if run.paused else "running"
        )
        was, status.announced = status.announced, (run.started, state)
        if was == status.announced or (ending and not shown.own and was is None):
            return  # what ended before the console opened is no news
        if shown.own and self.rollout and project.run in self.rollout.run.runs.values():
            return  # the rollout speaks for all of its runs
        host.set_title(f"{status.view.name}: {run.what} {state}")
        if ending or run.paused:
            host.ring()
        if ending:
            whose = f" of {status.view.name}" * self.has_home
            text = f"{run.what.capitalize()}{whose} {state}: {ending.message}"
            self.say(text.partition("\n")[0], ENDINGS[ending.outcome].role)
