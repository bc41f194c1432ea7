"""Each hook with its state, delete policy and log, whoever ran it."""

from __future__ import annotations

from core.model.keys import ObjectKey
from core.plan.values import Action, Step, Task
from core.records.values import SharedTask
from core.sync.events import TaskState
from tui.console.last_seen import LastSeen
from tui.console.state.hook_logs import HookLogs
from tui.console.state.project_status import ProjectStatus, ShownRun
from tui.console.text.log_lines import quoted
from tui.console.widgets.views import TextView
from tui.presentation.lines import BLANK, Line, prose, spread, wrap
from tui.presentation.signs import STATES, health_line


class HooksPane(TextView):
    title = "Hooks"

    def __init__(self, status: ProjectStatus, logs: HookLogs) -> None:
        super().__init__()
        self.status = status
        self._logs = logs
        self._plan_seen, self._newest_seen = LastSeen(), LastSeen()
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
        for hook in self._hooks + self._controllers_hooks(states):
            stops.append(len(lines))
            lines += self._hook(hook, shown, states.get((hook.step, hook.key)), width)
            state = states.get((hook.step, hook.key))
            is_running = shown and not shown.ending and shown.run.current == hook.step
            if is_running or (state and state.state is TaskState.FAILED):
                newest = len(lines)
            lines.append(BLANK)
        if self._newest_seen.changed(newest, self.height) and newest and self.at_end:
            self.top = max(0, newest - self.height)
        none = "No hooks. The annotation argocd.argoproj.io/hook makes a Job one."
        self.lines = lines[:-1] or prose(none if plan else "No plan yet.", width, "dim")

    def _controllers_hooks(self, states: dict[tuple[Step, ObjectKey], SharedTask]) -> list[Task]:
        """Those of its run that the plan lacks, as all do while there is no build."""
        planned = {(hook.step, hook.key) for hook in self._hooks}
        return [
            Task(key, Action.HOOK, step.phase, step.wave)
            for (step, key), task in (states.items() if self.status.view.controller else ())
            if task.action is Action.HOOK and (step, key) not in planned
        ]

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
        policy = f"; delete policy: {policies}" * (hook in self._hooks)
        lines += prose(f"{hook.step}{policy}", width, "dim", 2)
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
        return lines + [line for text in log for line in quoted((text, ""), width)]
