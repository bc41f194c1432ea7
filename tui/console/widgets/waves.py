"""A run wave by wave, whoever's it is, and the one that a sync would be."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from core.health.values import HealthState
from core.model.keys import ObjectKey
from core.model.text import some_of
from core.plan.values import APPLYING, Action, Phase, Plan, Step
from core.records.values import SharedTask, StepTally
from core.sync.events import Outcome, TaskState
from core.sync.progress import MOST_TASKS
from tui.console.last_seen import LastSeen
from tui.console.state.hook_logs import HookLogs
from tui.console.state.project_status import ProjectStatus, ShownRun
from tui.console.text.bars import hints, progress_bar
from tui.console.text.log_lines import quoted
from tui.console.text.summary import bullets
from tui.console.widgets.views import TextView
from tui.presentation.lines import BLANK, Line, fit, joined, over, prose, spread, wrap
from tui.presentation.plan import amount
from tui.presentation.signs import ENDINGS, HEALTH, STATES, Look, progress_look
from tui.presentation.times import clock, stopwatch

_Logs = dict[tuple[Step, ObjectKey], list[str]]
_MOST_NOTICES = 12
_FEWEST_LOG_LINES = 10
_TALL = 18  # from this height on, the headline is a block


def _labels(steps: Iterable[Step]) -> dict[Step, str]:
    """Of one width, so that the bars line up."""
    names = {step: str(step) for step in steps}
    widest = max(map(len, names.values()), default=0)
    return {step: f"{name:{widest}} " for step, name in names.items()}


def _look(tally: StepTally, shown: ShownRun) -> Look:
    began = tally.started is not None or tally.step == shown.run.current
    if any(task.state is TaskState.FAILED for task in tally.tasks):
        return STATES[TaskState.FAILED]
    if tally.ended is not None or (tally.done >= tally.total and not began):
        return STATES[TaskState.DONE]
    if shown.ending:
        if shown.ending.outcome is Outcome.SUCCEEDED:
            return STATES[TaskState.DONE]
        return Look("", "stopped", "warning") if began else Look("", "not run", "dim")
    return STATES[TaskState.RUNNING if began else TaskState.PENDING]


def _awaited(shown: ShownRun, status: ProjectStatus) -> str:
    tasks = (task for tally in shown.run.steps for task in tally.tasks)
    names = [
        f"{t.key.kind} {t.key.name}" + " (degraded)" * _is_failing(t, status)
        for t in tasks
        if t.state is TaskState.WAITING
    ]
    return f"waiting for {some_of(names, 2)}" if names else ""


def _is_failing(task: SharedTask, status: ProjectStatus) -> bool:
    """A run waits for a crash loop as for any other pod, and that must not look the same."""
    health = status.view.health.get(task.key) if task.state is TaskState.WAITING else None
    return health is not None and health.state is HealthState.DEGRADED


def _task_lines(task: SharedTask, failing: bool, width: int) -> list[Line]:
    look = HEALTH[HealthState.DEGRADED] if failing else progress_look(task)
    role = {TaskState.FAILED: "removed", TaskState.WAITING: "busy"}.get(task.state, "dim")
    role = "removed" if failing else role
    first, *rest = (task.message or look.word).split("\n")
    name = (task.key.name, "") if role == "dim" else (f"{task.key.name}:", "title")
    named = [(f"{task.key.kind} ", "dim"), name, (f" {first}", role)]
    lines = wrap(named, width, [(f"  {look.sign} ", look.role)])
    return lines + [line for text in rest for line in prose(text, width, role, 4)]


class WavesPane(TextView):
    title = "Waves"

    def __init__(self, status: ProjectStatus, hook_logs: HookLogs) -> None:
        super().__init__()
        self.status = status
        self._hook_logs = hook_logs
        self._seen = LastSeen()
        self._current: Step | None = None
        self._ending_seen: tuple[float, int] | None = None

    def pinned(self, width: int) -> list[Line]:
        """The headline, to be read from across a room."""
        shown, plan = self.status.shown_run, self.status.view.plan
        if shown is None or (not self._is_news(shown) and plan and plan.differs):
            return []
        run, role = shown.run, "busy"
        if shown.ending:
            text, role = f"{run.what} {shown.ending.outcome}", ENDINGS[shown.ending.outcome].role
        elif run.paused:
            text, role = f"paused before {run.paused}", "warning"
        elif self.status.awaits_signatures:
            text, role = "waiting for approval", "warning"
        elif run.current and run.what != "restart":
            steps = [t.step for t in run.steps if t.step.phase is not Phase.SYNC_FAIL]
            count = (
                f"  ({steps.index(run.current) + 1} of {len(steps)})"
                if run.current in steps
                else ""
            )
            text = f"{run.current}{count}"
        else:
            text = run.what
        until = shown.ended if shown.ending else self.status.now
        took = f"{stopwatch(until - run.started)}  " if until else ""
        rows = [spread([(f"  {text.upper()}", "")], [(took, "")], width)]
        if self.area.height >= _TALL:
            if not (shown.ending or run.paused):
                rows.append(fit([(f"  {_awaited(shown, self.status)}", "")], width))
            rows = [fit(BLANK, width), *rows, fit(BLANK, width)]
        return [over(row, f"{role} badge") for row in rows]

    def _is_news(self, shown: ShownRun) -> bool:
        """A success of others' gives way to what is to be done now. A failure never does."""
        ending = shown.ending
        return bool(shown.own) or ending is None or ending.outcome is not Outcome.SUCCEEDED

    def update(self, width: int) -> None:
        status, shown, plan = self.status, self.status.shown_run, self.status.view.plan
        live = shown is not None and shown.ending is None
        most = max(_FEWEST_LOG_LINES, self.height - 8)
        logs = {
            (tally.step, task.key): self._hook_logs.of(shown, tally.step, task)[-most:]
            for tally in (shown.run.steps if shown else ())
            for task in tally.tasks
            if shown and task.action is Action.HOOK and task.state is TaskState.FAILED
        }
        inputs = (
            *(shown or [None] * 4)[:2],
            str(shown and shown.ending),
            str(logs),
            plan,
            self.height,
        )
        inputs += (status.awaits_signatures, status.view.health)
        if not self._seen.changed(*inputs, int(status.now) * live, width):
            return
        planned = self._planned(plan, width) if plan and plan.differs and not live else []
        parts = [planned]
        if shown and (self._is_news(shown) or not planned):
            parts.insert(0, self._run(shown, logs, width))
        idle = prose("No sync is under way. One shows up here, whoever runs it.", width, "dim")
        self.lines = [line for part in parts if part for line in (*part, BLANK)][:-1] or idle

    def _run(self, shown: ShownRun, logs: _Logs, width: int) -> list[Line]:
        run, lines = shown.run, self._about(shown, width)
        labels = _labels(tally.step for tally in run.steps)
        top = 0  # once it has ended, a failure and the end of its log are in sight
        for tally in run.steps:
            look = _look(tally, shown)
            if tally.step.phase is Phase.SYNC_FAIL and not (tally.tasks or tally.done):
                continue
            if shown.ending is None and tally.step == run.current != self._current:
                self._current = tally.step
                self.top = max(self.top, len(lines) + 4 - self.height)
            label = labels[tally.step] if run.what != "restart" else ""
            lines.append(self._bar(label, tally, look, shown, width))
            for task in tally.tasks:
                lines += _task_lines(task, _is_failing(task, self.status), width)
                log = logs.get((tally.step, task.key), ())
                lines += [
                    [("    ", ""), *row] for text in log for row in quoted((text, ""), width - 4)
                ]
            if MOST_TASKS <= len(tally.tasks) < tally.total:
                lines += prose(f"and {tally.total - len(tally.tasks)} more", width, "dim", 4)
            if tally.waiting_for and not tally.tasks:  # the runner records no tasks
                lines += prose(tally.waiting_for, width, "busy", 2)
            if look is STATES[TaskState.FAILED]:
                top = top or max(0, len(lines) - self.height)
        if shown.ending and self._ending_seen != (run.started, top):  # a log may come late
            self._current, self._ending_seen, self.top = None, (run.started, top), top
        return lines

    def _about(self, shown: ShownRun, width: int) -> list[Line]:
        run, keys, lines = shown.run, self.status.keys, list[Line]()
        if ending := shown.ending:
            role = "" if ending.outcome is Outcome.SUCCEEDED else ENDINGS[ending.outcome].role
            # A task that failed says so itself, with its log.
            if not any(t.state is TaskState.FAILED for tally in run.steps for t in tally.tasks):
                lines += prose(ending.message, width, role)
            if ending.outcome is Outcome.INTERRUPTED and not self.status.view.read_only:
                lines += prose(f"{keys['sync']} syncs again, and goes on from there.", width)
        elif run.paused and shown.own:
            lines.append(hints([(keys["continue"], "review it"), (keys["abort"], "abort")], width))
        elif self.status.awaits_signatures:
            lines += prose("Nothing is written until enough people have signed.", width, "dim")
        elif not run.steps:
            lines += prose("Checking that the plan still holds…", width, "dim")
        about = [
            (run.what.capitalize(), "dim"),
            (
                f" {'to' if run.what == 'rollback' else 'of'} {run.commit[:7]}"
                if run.commit
                else "",
                "dim",
            ),
            (f" by {run.who}" if run.who else "", ""),
            (f", started {clock(run.started, self.status.now)}", "dim"),
        ]
        notices = shown.own.notices[-_MOST_NOTICES:] if shown.own else ()
        return [*lines, *wrap(about, width), *bullets(notices, width, "warning", "!"), BLANK]

    def _bar(self, label: str, tally: StepTally, look: Look, shown: ShownRun, width: int) -> Line:
        running = look is STATES[TaskState.RUNNING]
        cells = max(4, min(40, width - len(label) - 22))
        left = [
            (label, "title busy" if running else "title" if tally.done else "dim"),
            *progress_bar(tally.done, tally.total, cells, look.role),
            (f" {tally.done}/{tally.total} ", ""),
            (look.word, look.role),
        ]
        until = tally.ended or (shown.ended if shown.ending else self.status.now)
        took = stopwatch(until - tally.started) if tally.started and until else ""
        return spread(left, [(took, "dim")], width)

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
