"""Each hook with its state, delete policy and log."""

from __future__ import annotations

from functools import lru_cache

from core.model.events import TaskState
from core.model.plan import Action, Task
from tui.presentation.signs import STATES, health_line
from tui.project_status import ProjectStatus
from tui.widgets.lines import BLANK, Line, prose, spread, wrap
from tui.widgets.viewport import TextView, Watch


@lru_cache(maxsize=8192)
def log_lines(text: str, width: int) -> list[Line]:
    return wrap([(text, "")], width, [("│ ", "border")], [("│   ", "border")])


class HooksPane(TextView):
    title = "Hooks"

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self._watch, self._plan_watch = Watch(), Watch()
        self._hooks: list[Task] = []

    def update(self, width: int) -> None:
        view, run = self.status.view, self.status.own_run
        plan = self.status.listed
        if self._plan_watch.changed(plan):
            self._hooks = [t for t in plan.tasks if t.action is Action.HOOK] if plan else []
        if not self._watch.changed(plan, run, run.seen if run else 0, view.health, width):
            return
        lines: list[Line] = []
        self.stops = stops = []
        newest = 0
        for hook in self._hooks:
            stops.append(len(lines))
            lines += self._hook(hook, width)
            if run and not run.finished and run.current == hook.step:
                newest = len(lines)
            lines.append(BLANK)
        if newest and self._at_end:
            self.top = max(0, newest - self.height)
        none = "No hooks. The annotation argocd.argoproj.io/hook makes a Job one."
        self.lines = lines[:-1] or prose(none if plan else "No plan yet.", width, "dim")

    def _hook(self, hook: Task, width: int) -> list[Line]:
        run = self.status.own_run
        step = run.steps.get(hook.step) if run else None
        state = step.tasks.get(hook.key) if step else None
        word = ("not run", "dim")
        if state and (self.status.running or state.state is not TaskState.PENDING):
            word = STATES[state.state][1:]
        name = [("* ", "accent"), (f"{hook.key.kind} {hook.key.name}", "title")]
        policies = ", ".join(hook.delete_policies) or "none"
        lines: list[Line] = [spread(name, [(" ", ""), word], width)]
        lines += prose(f"{hook.step}; delete policy: {policies}", width, "dim", 2)
        log = run.logs.get((hook.step, hook.key), ()) if run else ()
        if state and state.message:
            failed = state.state is TaskState.FAILED
            # A failure quotes the log's last lines, which are below already.
            message = state.message.partition("\n")[0] if log else state.message
            lines += prose(message, width, "bad" if failed else "", 2)
        elif state is None and (health := self.status.view.health.get(hook.key)):
            lines += wrap([("in the cluster: ", "dim"), *health_line(health)], width, [("  ", "")])
        return lines + [line for text in log for line in log_lines(text, width)]
