"""The sign, word and role of every state, so that colour never carries one alone."""

from __future__ import annotations

import time
from collections import Counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from core.model.events import Outcome, TaskState
from core.model.health import Health, HealthState
from core.model.jenkins import Verdict
from core.model.keys import ObjectKey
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


def renamed_away(plan: Plan) -> set[ObjectKey]:
    """The old names of renamed objects. The list shows each rename as one row."""
    return {task.renamed_from for task in plan.tasks if task.renamed_from and task.differs}


_signs: WeakKeyDictionary[Plan, Line] = WeakKeyDictionary()


def signs(plan: Plan) -> Line:
    """Such as "+1 ~2 -1": the changed rows of the list, counted."""
    if plan not in _signs:
        hidden, quiet = renamed_away(plan), (Action.UNCHANGED, Action.HOOK)
        listed = (t for t in plan.tasks if t.action not in quiet and t.key not in hidden)
        tally = Counter(look_of(task).sign for task in listed)
        present = (look for look in ACTIONS.values() if tally[look.sign])
        _signs[plan] = joined(([(f"{s}{tally[s]}", role)] for s, _, role in present), " ")
    return _signs[plan]


def counts(plan: Plan) -> Line:
    """Such as "1 create, 2 update, 1 prune": every write, counted."""
    present = (a for a in ACTIONS if plan.counts[a] and a is not Action.UNCHANGED)
    return joined(([(f"{plan.counts[a]} {a}", ACTIONS[a].role)] for a in present), ", ")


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
