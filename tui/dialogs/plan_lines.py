"""A plan written out for approval: what stops it, then deletions, then the rest."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from core.model.plan import DELETING, Action, Plan, Task
from core.model.source import Commit
from core.model.text import counted
from tui.panes.changes import short_path
from tui.panes.summary import bullets
from tui.signs import look_of
from tui.widgets.lines import BLANK, Line, prose, shorten, wrap

_MOST_FIELDS = 3
_MOST_COMMITS = 10


def _value(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, dict | list):
        return "{…}" if isinstance(value, dict) else "[…]"
    return shorten(value, 32) if isinstance(value, str) and value else json.dumps(value)


def task_lines(task: Task, width: int) -> list[Line]:
    look = look_of(task)
    lead = [(f"{look.sign} {look.word:10}", look.role)]
    when = f"  {task.step}" if task.action is Action.HOOK else ""
    lines = wrap([(str(task.key), ""), (when, "dim")], width, lead)
    if task.reason:
        lines += prose(task.reason, width, look.role, 12)
    if task.impact:
        lines += prose("; ".join(task.impact), width, "warning", 12)
    return lines


def _fields(task: Task, width: int) -> list[Line]:
    lines: list[Line] = []
    for change in task.changes[:_MOST_FIELDS]:
        values = [
            (_value(change.live), "removed"),
            (" → ", "dim"),
            (_value(change.desired), "added"),
        ]
        if isinstance(change.desired, str) and "\n" in change.desired:
            values = [("text changes", "changed")]
        path = short_path(change.path, 30)
        lines += wrap([(f"{path}: ", "dim"), *values], width, [(" " * 12, "")])
    if len(task.changes) > _MOST_FIELDS:
        lines += prose(
            f"and {counted(len(task.changes) - _MOST_FIELDS, 'more field')}", width, "dim", 12
        )
    return lines


def sections(*parts: tuple[str, str, list[Line]]) -> list[Line]:
    lines: list[Line] = []
    for title, role, content in parts:
        if content:
            lines += [[(title, role)], *content, BLANK]
    return lines[:-1]


def plan_lines(plan: Plan, commits: Sequence[Commit], width: int) -> list[Line]:
    def tasks(*actions: Action) -> list[Line]:
        chosen = (task for task in plan.tasks if task.action in actions)
        return [line for task in chosen for line in task_lines(task, width) + _fields(task, width)]

    log: list[Line] = [
        [(f"{commit.sha[:7]} ", "accent"), (commit.subject, ""), (f"  {commit.author}", "dim")]
        for commit in commits[:_MOST_COMMITS]
    ]
    if len(commits) > _MOST_COMMITS:
        log.append([(f"and {len(commits) - _MOST_COMMITS} more", "dim")])
    stuck = bullets(plan.obstacles, width, "bad", "!") + tasks(Action.BLOCKED, Action.UNKNOWN)
    return sections(
        ("This looks like an accident", "bad", bullets(plan.dangers, width, "bad", "!")),
        ("In the way", "bad", stuck),
        ("Deletes", "bad", tasks(*DELETING)),
        ("Commits since the last sync", "title", log),
        ("Applies", "title", tasks(Action.CREATE, Action.UPDATE)),
        ("Runs", "title", tasks(Action.HOOK)),
        ("Leaves in the cluster", "title", tasks(Action.KEEP)),
        ("Notices", "title", bullets(plan.notices, width, "warning", "!")),
    )
