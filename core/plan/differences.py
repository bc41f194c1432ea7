"""What keeps a project out of sync, though a sync has nothing to write."""

from __future__ import annotations

from core.plan.reasons import Cause
from core.plan.values import Plan


def what_differs(plan: Plan) -> str:
    """The end of a sentence, or nothing if the plan is in sync."""
    tasks = [task for task in plan.tasks if task.differs]
    if not tasks:
        return ""
    by_hand = (note for note in tasks[0].notes if note.cause is Cause.SET_BY_HAND)
    more = f" (and {len(tasks) - 1} more)" if tasks[1:] else ""
    why = tasks[0].reason or next(by_hand, tasks[0].action)
    return f", but out of sync: {tasks[0].key}{more}: {why}"
