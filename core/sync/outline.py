"""A plan as a run goes through it: its steps, and the words for what was done."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from core.plan.values import Action, Plan, Step, Task
from core.sync.events import RunStarted

# As the history counts them.
DONE = {
    Action.CREATE: "created",
    Action.UPDATE: "updated",
    Action.REPLACE: "replaced",
    Action.PRUNE: "pruned",
    Action.KEEP: "kept",
    Action.UNCHANGED: "unchanged",
    Action.HOOK: "hooks run",
}


def steps_of(plan: Plan) -> dict[Step, list[Task]]:
    acting = (task for task in plan.tasks if task.action is not Action.KEEP)
    return {step: list(tasks) for step, tasks in groupby(acting, key=lambda task: task.step)}


def run_started(plan: Plan) -> RunStarted:
    keys = ((step, tuple(task.key for task in tasks)) for step, tasks in steps_of(plan).items())
    return RunStarted(plan.what, tuple(keys))


def summary_of(tally: Mapping[str, int]) -> str:
    parts = (f"{tally[word]} {word}" for word in DONE.values() if tally.get(word))
    return ", ".join("1 hook run" if part == "1 hooks run" else part for part in parts)
