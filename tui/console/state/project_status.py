"""What the panes of one project draw from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from core.approval.values import Freeze
from core.health.values import Health, HealthState
from core.jenkins.values import JenkinsView
from core.model.errors import GitopsError, SourceError
from core.model.keys import ObjectKey
from core.plan.values import Action, Plan, Task
from core.records.values import SharedRun
from core.session.values import Link, ProjectView
from core.sync.events import Outcome, RunFinished
from tui.console.last_seen import LastSeen
from tui.console.state.tracked_run import TrackedRun
from tui.presentation.plan import sync_state
from tui.presentation.signs import Look

# The server is probed every 2 s. The console judges silence too, whatever the link says.
STALE_AFTER = 8.0
_UNCOMPARED = Look("?", "uncompared", "warning")
_WORST_FIRST = (
    HealthState.DEGRADED,
    HealthState.UNKNOWN,
    HealthState.PROGRESSING,
    HealthState.MISSING,
)


class ShownRun(NamedTuple):
    """The run under way, or else the last one: whoever's it is."""

    run: SharedRun
    own: TrackedRun | None = None
    ending: RunFinished | None = None
    ended: float | None = None


class ProjectStatus(Struct):
    view: ProjectView
    keys: Mapping[str, str]  # the key of each action, for hints
    now: float = 0.0
    last_contact: float | None = None
    config_error: GitopsError | None = None
    own_run: TrackedRun | None = None
    jenkins: JenkinsView | None = None
    turn: str = ""  # what it waits for in a sync of several projects
    turn_note: str = ""
    announced: tuple[float, str] | None = None  # the start and state of the run last told of
    _health: Counter[HealthState] = field(default_factory=Counter)
    _unsettled: set[ObjectKey] = field(default_factory=set)
    _health_seen: LastSeen = field(default_factory=LastSeen)

    @property
    def silence(self) -> float | None:
        return None if self.last_contact is None else self.now - self.last_contact

    @property
    def link(self) -> Link:
        if self.view.link is Link.LIVE and (self.silence or 0) > STALE_AFTER:
            return Link.STALE
        return self.view.link

    @property
    def current(self) -> bool:
        """Whether the plan describes Git and the cluster as they are now."""
        return self.link is Link.LIVE and self.view.error is None

    @property
    def sees_cluster(self) -> bool:
        """Whether health, pods and events are as they are now, whatever is wrong with Git."""
        return self.link is Link.LIVE and (self.view.error is None or self.view.only_git_fails)

    @property
    def lacks_git(self) -> bool:
        """Its repository is out of reach, as is usual for what another tool deploys."""
        return self.view.only_git_fails and isinstance(self.view.error, SourceError)

    def has_health(self, task: Task) -> bool:
        """With no plan, every object is `unknown` as to Git, and its health is all there is."""
        return self.view.plan is None or task.action not in (Action.CREATE, Action.UNKNOWN)

    @property
    def freeze(self) -> Freeze | None:
        plan = self.view.plan or self.view.on_record
        return plan.gate.freeze if plan else None

    @property
    def live_run(self) -> ShownRun | None:
        shown = self.shown_run
        return shown if shown and not shown.ending else None

    @property
    def worst_health(self) -> HealthState | None:
        """None when all is well, and when that is not known."""
        return next((s for s in _WORST_FIRST if self.sees_cluster and self.health[s]), None)

    @property
    def running(self) -> TrackedRun | None:
        return self.own_run if self.own_run and not self.own_run.finished else None

    @property
    def listed(self) -> Plan | None:
        """During a run, the plan that was approved: the list then holds still, and shows no
        passing verdicts on a half-synced cluster."""
        return (self.running and self.running.plan) or self.view.plan or self.view.on_record

    @property
    def others_run(self) -> SharedRun | None:
        run = self.view.other_run
        return run if run and run.alive else None

    @property
    def awaits_signatures(self) -> bool:
        run = self.running
        return bool(run and self.view.request and not run.shared.steps)

    @property
    def on_record(self) -> SharedRun | None:
        return self.view.other_run or self.view.last_run

    @property
    def shown_run(self) -> ShownRun | None:
        own, run = self.own_run, self.on_record
        if own and not (own.finished and run and run.started > own.after):
            return ShownRun(own.shared, own, own.finished, own.ended)
        if run is None:
            return None
        for record in self.view.history[:2]:
            if record.started == run.started:
                return ShownRun(
                    run, None, RunFinished(record.outcome, record.message), record.finished
                )
        if run is self.view.other_run and not run.alive:
            where = f"it stopped at {run.current}" if run.current else "it wrote nothing"
            return ShownRun(run, None, RunFinished(Outcome.INTERRUPTED, where))
        return ShownRun(run) if run.alive else None

    @property
    def health(self) -> Counter[HealthState]:
        self._sum_up_health()
        return self._health

    @property
    def unsettled(self) -> set[ObjectKey]:
        self._sum_up_health()
        return self._unsettled

    def _sum_up_health(self) -> None:
        if self._health_seen.changed(health := self.view.health):
            self._health = Counter([each.state for each in health.values()])
            states = {state for state in self._health if not Health(state).settled}
            self._unsettled = {key for key, each in health.items() if each.state in states}

    @property
    def state(self) -> Look:
        plan = self.view.plan
        if run := self.running or (self.others_run if self.current else None):
            if run.paused:
                return Look("!", "paused", "warning")
            if self.awaits_signatures:
                return Look("!", "waiting", "warning")
            doing = {"sync": "syncing", "prune": "pruning", "rollback": "rolling back"}
            return Look("~", {**doing, "restart": "restarting"}.get(run.what, "running"), "busy")
        if (own := self.view.controller) and self.lacks_git:
            return Look("·", "uncompared", "dim") if own.tool == "helm" else _UNCOMPARED
        if self.view.error and self.link is not Link.DISCONNECTED:
            return Look("!", "error", "bad")
        if plan is None and self.view.error is None and self.link is not Link.DISCONNECTED:
            return Look("·", "loading", "dim")
        if plan is not None and self.current:
            empty = not plan.tasks and not plan.differs
            return Look("·", "empty", "warning") if empty else sync_state(plan)
        return Look("?", "unknown", "warning")
