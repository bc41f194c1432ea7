"""The logs of a run's hooks, whoever runs it."""

from __future__ import annotations

from collections.abc import Callable

from core.model.keys import ObjectKey
from core.plan.values import Action, Step
from core.records.values import SharedTask
from core.sync.events import TaskState
from tui.console.state.log_feed import LogFeed
from tui.console.state.project_status import ShownRun


class HookLogs:
    """Our own run brings its logs. Those of another's are read from the hooks' pods."""

    def __init__(self, new_feed: Callable[[], LogFeed]) -> None:
        self._new_feed = new_feed
        self._feeds: dict[tuple[Step, ObjectKey], LogFeed] = {}

    def of(self, shown: ShownRun, step: Step, task: SharedTask) -> list[str]:
        if shown.own:
            return list(shown.own.logs.get((step, task.key), ()))
        if (step, task.key) not in self._feeds:
            self._feeds[step, task.key] = self._new_feed()
        feed = self._feeds[step, task.key]
        began = next((t.started for t in shown.run.steps if t.step == step), None)
        feed.want(task.key, since=began or shown.run.started)
        return [f"({line.text})" if line.remark else line.text for line in feed.lines]

    def follow_running(self, shown: ShownRun | None) -> None:
        """Even out of sight, since a delete policy may take the pod before anyone looks."""
        if shown and not shown.own and not shown.ending:
            for tally in shown.run.steps:
                for task in tally.tasks:
                    if task.action is Action.HOOK and task.state is not TaskState.DONE:
                        self.of(shown, tally.step, task)
