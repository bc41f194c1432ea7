"""The sign, word and role of every state, so that colour never carries one alone."""

from __future__ import annotations

import time
from typing import NamedTuple

from core.model.events import Outcome, TaskState
from core.model.health import Health, HealthState
from core.model.jenkins import Verdict
from core.model.plan import Action, Plan, Task
from tui.widgets.lines import Line, joined


class Look(NamedTuple):
    sign: str
    word: str
    role: str


ACTIONS = {
    Action.CREATE: Look("+", "create", "added"),
    Action.UPDATE: Look("~", "update", "changed"),
    Action.REPLACE: Look("%", "replace", "removed"),
    Action.PRUNE: Look("-", "prune", "removed"),
    Action.HOOK: Look("*", "hook", "accent"),
    Action.UNCHANGED: Look("=", "unchanged", "dim"),
    Action.KEEP: Look("^", "keep", "warning"),
    Action.BLOCKED: Look("!", "blocked", "bad"),
    Action.UNKNOWN: Look("?", "unknown", "warning"),
}
HEALTH = {
    HealthState.HEALTHY: Look("=", "ready", "good"),
    HealthState.SUSPENDED: Look("=", "suspended", "dim"),
    HealthState.PROGRESSING: Look("~", "progressing", "busy"),
    HealthState.MISSING: Look("?", "missing", "warning"),
    HealthState.DEGRADED: Look("!", "degraded", "bad"),
    HealthState.UNKNOWN: Look("?", "unknown", "warning"),
}
STATES = {
    TaskState.PENDING: Look("·", "pending", "dim"),
    TaskState.RUNNING: Look("~", "running", "busy"),
    TaskState.WAITING: Look("~", "waiting", "busy"),
    TaskState.DONE: Look("=", "done", "good"),
    TaskState.SKIPPED: Look("^", "skipped", "warning"),
    TaskState.FAILED: Look("!", "failed", "bad"),
}
OUTCOMES = {
    Outcome.SUCCEEDED: "good",
    Outcome.FAILED: "bad",
    Outcome.REFUSED: "warning",
    Outcome.ABORTED: "warning",
    Outcome.INTERRUPTED: "bad",
}
VERDICTS = {
    Verdict.OK: "good",
    Verdict.WAIT: "busy",
    Verdict.WARN: "warning",
    Verdict.FAIL: "bad",
    Verdict.SKIP: "dim",
}


def look_of(task: Task) -> Look:
    if task.renamed_from and task.action is Action.CREATE:
        return Look("~", "renamed", "changed")
    if task.action is Action.UPDATE and any(c.owner and c.owner.by_hand for c in task.changes):
        return Look("~", "drift", "changed")
    return ACTIONS[task.action]


def health_line(health: Health) -> Line:
    look = HEALTH[health.state]
    return [(look.word, look.role), (f": {health.message}" if health.message else "", "")]


def counts(plan: Plan, *, in_words: bool = False) -> Line:
    """Such as "+1 ~2 -1", or "1 create, 2 update, 1 prune"."""
    silent = (Action.UNCHANGED,) if in_words else (Action.UNCHANGED, Action.HOOK)
    present = [(plan.counts[a], look) for a, look in ACTIONS.items() if a not in silent]
    return joined(
        (
            [(f"{count} {look.word}" if in_words else f"{look.sign}{count}", look.role)]
            for count, look in present
            if count
        ),
        ", " if in_words else " ",
    )


def span_of(seconds: float) -> str:
    """A duration in its largest unit."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit}"
    return f"{max(0, int(seconds))} s"


def stopwatch(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes}:{rest:02}"


def clock(moment: float, now: float) -> str:
    """Local time, with the date unless that is today."""
    then = time.localtime(moment)
    today = then[:3] == time.localtime(now)[:3]
    return time.strftime("%H:%M" if today else "%Y-%m-%d %H:%M", then)
