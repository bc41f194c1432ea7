"""A run wave by wave: ours, someone else's, or the one that a sync would be."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from core.model.events import TaskProgress, TaskState
from core.model.plan import APPLYING, Action, Phase, Plan, Step
from core.model.view import SharedRun
from tui.panes.summary import bullets
from tui.presentation.plan import amount
from tui.presentation.signs import OUTCOMES, STATES, Look
from tui.presentation.times import clock, stopwatch
from tui.project_status import ProjectStatus
from tui.tracked_run import TrackedRun, TrackedStep
from tui.widgets.lines import BLANK, Line, joined, prose, spread, wrap
from tui.widgets.viewport import TextView, Watch

_MOST_TASKS = 12
_URGENCY = (TaskState.FAILED, TaskState.WAITING, TaskState.SKIPPED, TaskState.RUNNING)


def _labels(steps: Iterable[Step]) -> dict[Step, str]:
    """Of one width, so that the bars line up."""
    names = {step: str(step) for step in steps}
    widest = max(map(len, names.values()), default=0)
    return {step: f"{name:{widest}} " for step, name in names.items()}


def _bar(label: str, done: int, total: int, look: Look, seconds: float | None, width: int) -> Line:
    cells = max(4, min(30, width - len(label) - 25))
    full = cells * done // total if total else cells
    left = [
        (label, "title"),
        ("█" * full, look.role),
        ("░" * (cells - full), "border"),
        (f" {done}/{total} ", ""),
        (look.word, look.role),
    ]
    return spread(left, [("" if seconds is None else stopwatch(seconds), "dim")], width)


def task_lines(task: TaskProgress, width: int) -> list[Line]:
    look = STATES[task.state]
    role = "bad" if task.state is TaskState.FAILED else "dim"
    first, *rest = (task.message or look.word).split("\n")
    named = [(f"{task.key.kind} {task.key.name} ", ""), (first, role)]
    lines = wrap(named, width, [(f"  {look.sign} ", look.role)])
    return lines + [line for text in rest for line in prose(text, width, role, 4)]


class WavesPane(TextView):
    title = "Waves"

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self._watch = Watch()
        self._current: Step | None = None

    def update(self, width: int) -> None:
        status, view = self.status, self.status.view
        second = int(status.now) if status.running or status.others_run else 0
        seen = status.own_run.seen if status.own_run else 0
        inputs = (status.own_run, seen, view.other_run, view.plan, second, status.current)
        if not self._watch.changed(*inputs, width):
            return
        parts = []
        if view.other_run and not status.running:
            parts.append(self._shared(view.other_run, width))
        if status.own_run and not (status.others_run and status.own_run.finished):
            parts.append(self._own(status.own_run, width))
        if not status.running and not status.others_run and view.plan and view.plan.differs:
            parts.append(self._planned(view.plan, width))
        idle = prose("No sync is under way. One shows up here, whoever runs it.", width, "dim")
        self.lines = [line for part in parts or [idle] for line in (*part, BLANK)][:-1]

    def _own(self, run: TrackedRun, width: int) -> list[Line]:
        now, keys = run.ended or self.status.now, self.status.keys
        title = [
            (run.what.capitalize(), "title"),
            (f" of {run.plan.revision}" if run.plan and run.plan.revision.commit else "", ""),
        ]
        lines: list[Line] = [spread(title, [(f" {stopwatch(now - run.started)}", "dim")], width)]
        if run.finished:
            outcome = run.finished.outcome
            lines += prose(f"{outcome.upper()}: {run.finished.message}", width, OUTCOMES[outcome])
        elif run.paused:
            hint = f"{keys['continue']} reviews it, {keys['abort']} aborts."
            lines += prose(f"Paused before {run.paused}. {hint}", width, "warning")
        elif not run.steps:
            lines += prose("Checking that the plan still holds…", width, "dim")
        lines += bullets(tuple(run.notices[-_MOST_TASKS:]), width, "warning", "!")
        lines.append(BLANK)
        labels = _labels(run.steps) if run.plan else dict.fromkeys(run.steps, "")
        for step, state in run.steps.items():
            if step.phase is Phase.SYNC_FAIL and state.started is None:
                continue
            if step == run.current != self._current:
                self._current = step
                self.top = max(self.top, len(lines) + 4 - self.height)
            lines += self._step(labels[step], state, run, now, width)
        if run.finished and self._current:
            self._current, self.top = None, 0
        return lines

    def _step(
        self, label: str, state: TrackedStep, run: TrackedRun, now: float, width: int
    ) -> list[Line]:
        by_state: dict[TaskState, list[TaskProgress]] = defaultdict(list)
        for task in state.tasks.values():
            by_state[task.state].append(task)
        done = len(by_state[TaskState.DONE]) + len(by_state[TaskState.SKIPPED])
        if by_state[TaskState.FAILED]:
            look = STATES[TaskState.FAILED]
        elif state.ended is not None:
            look = STATES[TaskState.DONE]
        elif run.finished:
            look = Look("", "stopped" if state.started else "not run", "warning")
        else:
            look = STATES[TaskState.RUNNING if state.started else TaskState.PENDING]
        seconds = None if state.started is None else (state.ended or now) - state.started
        lines = [_bar(label, done, len(state.tasks), look, seconds, width)]
        listed = [t for s in (*_URGENCY, TaskState.DONE) for t in by_state[s] if not t.quiet]
        lines += [line for task in listed[:_MOST_TASKS] for line in task_lines(task, width)]
        if len(listed) > _MOST_TASKS:
            lines.append([(f"    and {len(listed) - _MOST_TASKS} more", "dim")])
        return lines

    def _shared(self, run: SharedRun, width: int) -> list[Line]:
        now = self.status.now
        title = f"{run.what.capitalize()}{f' of {run.commit[:7]}' if run.commit else ''}"
        lines = wrap([(title, "title"), (f" by {run.who}", "")], width)
        since = f"Started {clock(run.started, now)}"
        if run.alive:
            lines += prose(f"{since}, running for {stopwatch(now - run.started)}", width, "busy")
        else:
            where = f" at {run.current}" if run.current else ""
            lines += prose(f"{since}, interrupted{where}. Sync again to go on.", width, "bad")
        lines.append(BLANK)
        labels = _labels(tally.step for tally in run.steps)
        for tally in run.steps:
            look = STATES[TaskState.DONE if tally.done >= tally.total else TaskState.PENDING]
            if tally.step == run.current:
                look = STATES[TaskState.RUNNING] if run.alive else Look("", "stopped", "bad")
            lines.append(_bar(labels[tally.step], tally.done, tally.total, look, None, width))
            if tally.waiting_for:
                lines += prose(tally.waiting_for, width, "dim", 2)
        return lines

    def _planned(self, plan: Plan, width: int) -> list[Line]:
        steps: dict[tuple[Phase, int], Counter[Action]] = defaultdict(Counter)
        shown = {*APPLYING, Action.PRUNE, Action.HOOK, Action.BLOCKED}
        for task in plan.tasks:
            if task.action in shown:
                steps[task.phase, task.wave][task.action] += 1
        lines: list[Line] = [[("A sync would run, in order", "title")]]
        labels = _labels(Step(*place) for place in steps)
        for label, actions in zip(labels.values(), steps.values(), strict=True):
            work = (amount(*each) for each in actions.items())
            lines += wrap(joined(work, ", "), width, [(f"{label} ", "")])
        return lines
