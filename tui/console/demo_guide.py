"""Says what to try next in the demo, and pushes the commit of its third act."""

from __future__ import annotations

from collections.abc import Callable

from core.health.values import HealthState
from core.model.errors import GitopsError
from core.model.text import some_of
from tui.console.state.project_status import ProjectStatus

_STORY = "shop"  # the project that the acts are about


class DemoGuide:
    def __init__(self, release_a_crash: Callable[[], str]) -> None:
        self._release_a_crash = release_a_crash
        self._bad: str | None = None

    def next_act(self) -> str:
        if self._bad:
            return "That was the last commit."
        try:
            self._bad = self._release_a_crash()
        except GitopsError as error:
            return str(error)
        return "Release 1.5.0 was pushed."

    def hint_at_home(self, statuses: list[ProjectStatus]) -> str:
        if not statuses or not all(each.view.plan for each in statuses):
            return ""
        keys = statuses[0].keys
        if any(each.worst_health is HealthState.DEGRADED for each in statuses):
            return f"Something crashes. {keys['unhealthy']} goes there, and finds the cause."
        due = (s.view for s in statuses if not (s.running or s.freeze or s.view.read_only))
        if names := [v.name for v in due if v.plan and v.plan.differs and v.name != _STORY]:
            select = f"{keys['down']} moves, {keys['select']} selects"
            return f"{select} {some_of(names)}; {keys['sync']} syncs them as one."
        return f"Go to {_STORY}: {keys['open']} opens it, and {keys['back']} comes back."

    def hint(self, status: ProjectStatus) -> str:
        plan, keys = status.view.plan, status.keys
        sync, back, down = keys["sync"], keys["rollback"], keys["down"]
        crashing = status.health[HealthState.DEGRADED]
        if plan is None or status.view.read_only:
            return ""
        if status.view.name != _STORY:
            return f"The story goes on in {_STORY}. {keys['back']} goes back to all projects."
        if status.running:
            if crashing and status.running.what == "sync":
                return f"The new pod crashes. {keys['unhealthy']} finds the cause."
            return f"{keys['waves']} shows the waves, {keys['hooks']} the hooks' logs."
        if plan.rolled_back:
            return f"Rolled back. {sync} now warns of the bad commit. {keys['quit']} quits."
        if crashing:
            return f"{keys['unhealthy']} finds the cause. {back}, {back} rolls back to 1.4.2."
        if self._bad:
            return f"Release 1.5.0 is in Git. {sync} syncs it."
        if plan.differs:
            return f"A release and a hand edit wait. {down} and {keys['up']} move, {sync} syncs."
        return f"Done. {keys['next_act']} pushes a release that crashes."
