"""The sign, word and role of every state, so that colour never carries one alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from core.health.values import Health, HealthState
from core.jenkins.values import Verdict
from core.plan.values import Action, Task
from core.sync.events import Outcome, TaskState
from tui.presentation.lines import Line

if TYPE_CHECKING:
    from core.records.values import SharedTask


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
    TaskState.RUNNING: Look(">", "running", "busy"),
    TaskState.WAITING: Look(">", "waiting", "busy"),
    TaskState.DONE: Look("=", "done", "good"),
    TaskState.SKIPPED: Look("^", "skipped", "warning"),
    TaskState.FAILED: Look("!", "failed", "bad"),
}
ENDINGS = {
    Outcome.SUCCEEDED: Look("=", "succeeded", "good"),
    Outcome.FAILED: Look("!", "failed", "bad"),
    Outcome.REFUSED: Look("!", "refused", "warning"),
    Outcome.ABORTED: Look("!", "aborted", "warning"),
    Outcome.INTERRUPTED: Look("!", "interrupted", "bad"),
}
VERDICTS = {
    Verdict.OK: "good",
    Verdict.WAIT: "busy",
    Verdict.WARN: "warning",
    Verdict.FAIL: "bad",
    Verdict.SKIP: "dim",
}


def look_of(task: Task) -> Look:
    """The sign of its action, and the one word that says most about it."""
    if task.renamed_from and task.action is Action.CREATE:
        return ACTIONS[task.action]._replace(word="renamed")
    if task.action is Action.UPDATE and any(c.owner and c.owner.by_hand for c in task.changes):
        return ACTIONS[task.action]._replace(word="drift")
    if task.action is Action.UNCHANGED and (task.surplus or task.warnings):
        return Look("=", "surplus" if task.surplus else "warning", "warning")
    return ACTIONS[task.action]


def progress_look(task: SharedTask) -> Look:
    """Once it is done, it keeps the sign of what was done."""
    if task.state is TaskState.DONE:
        return ACTIONS[task.action]._replace(word="done")
    return STATES[task.state]


def health_line(health: Health) -> Line:
    look = HEALTH[health.state]
    if health.state is HealthState.HEALTHY and health.message:  # such as "3 of 3 ready"
        return [(health.message, look.role)]
    return [(look.word, look.role), (f": {health.message}" if health.message else "", "")]
