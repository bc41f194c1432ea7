"""A plan as text, and as Markdown for a merge request."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from core.model.plan import Action, Change, Plan, Task
from core.model.text import one_line
from core.model.view import SharedProgress

_SIGNS = {
    Action.CREATE: "+",
    Action.UPDATE: "~",
    Action.REPLACE: "!",
    Action.PRUNE: "-",
    Action.HOOK: "*",
    Action.KEEP: "=",
    Action.BLOCKED: "!",
    Action.UNKNOWN: "?",
    Action.UNCHANGED: "=",
}
_COUNTED_AS = {Action.HOOK: "hook", Action.KEEP: "kept"}


def heading(plan: Plan) -> str:
    return one_line(f"{plan.project}  {plan.revision}  > {plan.context}")


def summary(plan: Plan) -> str:
    parts = []
    for action in Action:
        if count := plan.counts[action]:
            verb = action in (Action.CREATE, Action.UPDATE, Action.REPLACE, Action.PRUNE)
            word = f"to {action}" if verb else _COUNTED_AS.get(action, action)
            parts.append(f"{count} {word}{'s' if action is Action.HOOK and count > 1 else ''}")
    state = "Out of sync" if plan.differs else "In sync" if plan.in_sync else "Unknown"
    return f"{state}: {', '.join(parts) or 'no objects'}"


def plan_lines(plan: Plan, *, verdicts: bool = False) -> Iterator[str]:
    yield heading(plan)
    yield from _task_lines(plan, verdicts)
    yield from _warnings(plan)
    yield summary(plan)
    if plan.has_work:
        yield f"Digest: {plan.digest}"


def markdown_lines(plan: Plan) -> Iterator[str]:
    """Outside text stays inside a code fence that it cannot close."""
    body = [heading(plan), *(line.removeprefix("  ") for line in _task_lines(plan, False))]
    body = [re.sub(r"^( +)([-+]) ", r"\2\1 ", line) for line in (*body, *_warnings(plan))]
    longest = max((len(run) for line in body for run in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    yield from (f"### {summary(plan)}", "", f"{fence}diff", *body, fence, "")
    if plan.has_work:
        yield from (f"Approve with `--approve {plan.digest}`", "")


def progress_notice(other: SharedProgress) -> str:
    place = f" at {other.current}" if other.current else ""
    state = "is running" if other.alive else "was interrupted, and stopped"
    return f"a {other.what} by {other.who} {state}{place}"


def _warnings(plan: Plan) -> Iterator[str]:
    yield from (f"! danger: {one_line(danger)}" for danger in plan.dangers)
    yield from (f"! {one_line(obstacle)}" for obstacle in plan.obstacles)


def _task_lines(plan: Plan, verdicts: bool) -> Iterator[str]:
    shown = [t for t in plan.tasks if verdicts or t.action is not Action.UNCHANGED or _remarks(t)]
    for step, tasks in groupby(shown, key=lambda task: task.step):
        yield str(step)
        for task in tasks:
            yield from _one_task(task, verdicts)


def _remarks(task: Task) -> list[str]:
    return [note for note in task.notes if note.startswith("set by hand")]


def _one_task(task: Task, verdicts: bool) -> Iterator[str]:
    extras = list(task.impact)
    if task.renamed_from:
        extras.insert(0, f"renamed from {task.renamed_from.name}")
    if task.renamed_to:
        extras.insert(0, f"renamed to {task.renamed_to.name}")
    if verdicts and task.server_checked:
        extras.append("accepted by the server")
    tail = f"  ({'; '.join(extras)})" if extras else ""
    yield one_line(f"  {_SIGNS[task.action]} {task.action:<7} {task.key}{tail}")
    for remark in filter(None, (task.reason, *task.notes)):
        yield f"      {one_line(remark)}"
    for change in task.changes:
        yield from (f"      {one_line(line, 400)}" for line in _change_lines(change))


def _change_lines(change: Change) -> Iterator[str]:
    origin, owner = change.origin, change.owner
    commit = f", commit {origin.commit[:7]}" if origin and origin.commit else ""
    yield change.path + (f"    {origin}{commit}" if origin else "")
    who = ""
    if owner is not None:
        when = f", {owner.time}" if owner.time else ""
        who = f"    {'edited live' if owner.by_hand else 'set'} by {owner.manager}{when}"
    old, new = _value_lines(change.live), _value_lines(change.desired)
    if old == new and old:  # masked, or told apart by type or line ending alone
        old, new = ([json.dumps(side)] for side in (change.live, change.desired))
        old, new = (old, new) if old != new else ([change.live], [f"{change.desired}, changed"])
    if len(old) <= 1 and len(new) <= 1:
        yield from (f"- {line}{who}" for line in old)
        yield from (f"+ {line}" for line in new)
        return
    for line in list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"
    if who:
        yield who.strip()


def _value_lines(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str) and value.strip():
        return value.removesuffix("\n").split("\n")
    text = json.dumps(value, ensure_ascii=False)
    return (
        [text] if len(text) <= 100 else json.dumps(value, ensure_ascii=False, indent=2).split("\n")
    )
