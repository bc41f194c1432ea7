"""Each hook with its state, delete policy and log, whoever ran it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from core.model.keys import ObjectKey
from core.plan.values import Action, Step, Task
from core.records.values import SharedTask
from core.sync.events import TaskState
from tui.log_feed import LogFeed
from tui.presentation.lines import BLANK, Line, prose, spread, wrap
from tui.presentation.signs import STATES, health_line
from tui.project_status import ProjectStatus, ShownRun
from tui.widgets.last_seen import LastSeen
from tui.widgets.viewport import TextView


@lru_cache(maxsize=8192)
def log_lines(text: str, width: int) -> list[Line]:
    return wrap([(text, "")], width, [("│ ", "border")], [("│   ", "border")])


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


class HooksPane(TextView):
    title = "Hooks"

    def __init__(self, status: ProjectStatus, logs: HookLogs) -> None:
        super().__init__()
        self.status = status
        self._logs = logs
        self._plan_seen = LastSeen()
        self._hooks: list[Task] = []

    def update(self, width: int) -> None:
        plan, shown = self.status.listed, self.status.shown_run
        if self._plan_seen.changed(plan):
            self._hooks = [t for t in plan.tasks if t.action is Action.HOOK] if plan else []
        states = (
            {(t.step, task.key): task for t in shown.run.steps for task in t.tasks} if shown else {}
        )
        lines: list[Line] = []
        self.stops = stops = []
        newest = 0
        for hook in self._hooks:
            stops.append(len(lines))
            lines += self._hook(hook, shown, states.get((hook.step, hook.key)), width)
            if shown and not shown.ending and shown.run.current == hook.step:
                newest = len(lines)
            lines.append(BLANK)
        if newest and self._at_end:
            self.top = max(0, newest - self.height)
        none = "No hooks. The annotation argocd.argoproj.io/hook makes a Job one."
        self.lines = lines[:-1] or prose(none if plan else "No plan yet.", width, "dim")

    def _hook(
        self, hook: Task, shown: ShownRun | None, state: SharedTask | None, width: int
    ) -> list[Line]:
        word = ("not run", "dim")
        if state:
            cut_short = shown and shown.ending and STATES[state.state].role == "busy"
            word = ("stopped", "warning") if cut_short else STATES[state.state][1:]
        elif shown and not shown.ending:
            word = STATES[TaskState.PENDING][1:]
        name = [("* ", "accent"), (f"{hook.key.kind} {hook.key.name}", "title")]
        policies = ", ".join(hook.delete_policies) or "none"
        lines: list[Line] = [spread(name, [(" ", ""), word], width)]
        lines += prose(f"{hook.step}; delete policy: {policies}", width, "dim", 2)
        if state is None or shown is None:
            if health := self.status.view.health.get(hook.key):
                known = [("an earlier run: ", "dim"), *health_line(health)]
                lines += wrap(known, width, [("  ", "")])
            return lines
        if state.message and state.state is not TaskState.DONE:
            lines += prose(state.message, width, "bad" * (state.state is TaskState.FAILED), 2)
        log = self._logs.of(shown, hook.step, state)
        if not (log or shown.own) and (reason := self.status.view.pods_unreadable):
            log = [f"(the log cannot be read: {reason})"]
        return lines + [line for text in log for line in log_lines(text, width)]
