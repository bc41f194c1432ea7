"""The room that a short table leaves at home: what a sync would change, and the latest runs."""

from __future__ import annotations

from itertools import islice

from core.model.text import counted
from core.plan.values import DELETING, Action
from tui.console.state.project_status import ProjectStatus
from tui.console.text.history_lines import record_row
from tui.console.text.plan_lines import field_lines, task_lines
from tui.console.text.summary import error_lines
from tui.presentation.lines import BLANK, Line
from tui.presentation.plan import is_worth_showing

_WIDEST = 110


def _changes(status: ProjectStatus, width: int, rows: int) -> list[Line]:
    plan = status.listed
    if status.view.error:
        return error_lines(status.view.error, width)[:-1][:rows]
    if plan is None or not (status.current and plan.differs):
        return []
    tasks = [t for t in plan.tasks if t.action is not Action.HOOK and is_worth_showing(t)]
    tasks.sort(key=lambda task: task.action not in DELETING)
    lines = [
        line
        for task in islice(tasks, rows)
        for line in task_lines(task, width) + field_lines(task, width)
    ]
    if len(lines) <= rows and len(tasks) <= rows:
        return lines
    named = tasks if len(tasks) <= rows else tasks[: rows - 1]
    rest: Line = [(f"and {counted(len(tasks) - len(named), 'more object')}", "dim")]
    return [*(task_lines(task, width)[0] for task in named), *[rest] * (len(named) < len(tasks))]


def preview(status: ProjectStatus, width: int, rows: int) -> list[Line]:
    """At most `rows` lines, of which the first is empty."""
    width, lines = min(width, _WIDEST), list[Line]()
    if rows > 2 and (changes := _changes(status, width, rows - 1)):
        lines += [BLANK, *changes]
    if (room := rows - len(lines) - 1) > 1 and (history := status.view.history):
        lines += [BLANK, [("History", "title")]]
        lines += (record_row(record, status) for record in history[: room - 1])
    return lines
