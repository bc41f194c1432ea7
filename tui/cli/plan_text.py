"""A plan as text, and as Markdown for a merge request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from core.model.keys import Json
from core.model.text import one_line
from core.model.times import format_time
from core.plan.values import Action, Change, Plan, Task
from core.records.values import SharedRun
from tui.cli.highlight_text import REPEATED, framed, opening_lines, unfolding_markdown
from tui.cli.markdown import fence_for, markdown_text
from tui.presentation.changes import field_diff, origin_text, owner_text, spelled_out
from tui.presentation.diff import Equal, Folded
from tui.presentation.folding import Folding, SameChange, folded
from tui.presentation.gate import frozen, signed
from tui.presentation.lines import Line
from tui.presentation.plan import action_label, is_worth_showing, remarks, rolled_back, summary
from tui.presentation.syntax import yaml_text

_INDENT = (" " * 6, "")


def heading(plan: Plan) -> str:
    return one_line(f"{plan.project}  {plan.revision}  > {plan.context}")


def plan_lines(plan: Plan, *, verdicts: bool = False, unfold: bool = False) -> Iterator[str | Line]:
    folding = folded_tasks(plan.tasks, verdicts, unfold)
    yield from framed(
        [heading(plan), *opening_lines(plan.highlights, [folding], unfold)],
        steps_lines(folding, verdicts),
        [*warning_lines(plan), summary(plan), *[f"Digest: {plan.digest}"] * plan.has_work],
    )


def markdown_lines(plan: Plan, *, unfold: bool = False) -> Iterator[str | Line]:
    folding = folded_tasks(plan.tasks, False, unfold)
    opening = opening_lines(plan.highlights, [folding], unfold)
    body = (*opening, *steps_lines(folding, False), *warning_lines(plan))
    yield from fenced(summary(plan), heading(plan), body)
    yield from unfolding_markdown(folding.same)
    if plan.has_work:
        yield from (f"Approve with `--approve {plan.digest}`", "")


def folded_tasks(tasks: Iterable[Task], verdicts: bool, unfold: bool) -> Folding:
    return folded((t for t in tasks if verdicts or is_worth_showing(t)), unfold=unfold or verdicts)


def fenced(title: str, first_line: str, lines: Iterable[Line]) -> Iterator[str]:
    body = [first_line, *map(markdown_text, lines)]
    fence = fence_for(body)
    yield from (f"### {title}", "", f"{fence}diff", *body, fence, "")


def progress_notice(other: SharedRun) -> str:
    place = f" at {other.current}" if other.current else ""
    state = "is running" if other.alive else "was interrupted, and stopped"
    return f"a {other.what} by {other.who} {state}{place}"


def same_lines(same: SameChange) -> list[Line]:
    head = [("  ", ""), *action_label(Task(same.keys[0], Action.UPDATE)), (str(same), "title")]
    return [head, *field_lines(same.change)]


def steps_lines(folding: Folding, verdicts: bool) -> Iterator[Line]:
    if folding.same:
        yield [(REPEATED, "title")]
        yield from (line for same in folding.same for line in same_lines(same))
    for step, tasks in groupby(folding.rest, key=lambda task: task.step):
        yield [(str(step), "title")]
        for task in tasks:
            yield from _task_lines(task, verdicts)


def warning_lines(plan: Plan) -> Iterator[Line]:
    yield from ([(f"! danger: {danger}", "bad")] for danger in plan.dangers)
    yield from ([(f"! {obstacle}", "bad")] for obstacle in plan.obstacles)
    if plan.gate.freeze:
        yield [(f"! {frozen(plan.gate.freeze, format_time)}", "warning")]
    if plan.gate.needed and plan.has_work:
        yield [(f"Approvals: {signed(plan.gate)}", "warning" if plan.gate.missing else "good")]
    if plan.rolled_back:
        yield [(f"! {rolled_back(plan.rolled_back, format_time)}", "bad")]


def _task_lines(task: Task, verdicts: bool) -> Iterator[Line]:
    yield from task_head(task, verdicts)
    yield from (line for change in task.changes for line in field_lines(change))


def field_lines(change: Change) -> list[Line]:
    return [[_INDENT, *line] for line in _change_lines(change)]


def manifest_lines(body: Json | None) -> list[Line]:
    return [[_INDENT, ("+ ", "added"), (line, "added_line")] for line in yaml_text(body).lines]


def task_head(task: Task, verdicts: bool = False) -> Iterator[Line]:
    accepted = "  (accepted by the server)" * (verdicts and task.server_checked)
    yield [("  ", ""), *action_label(task), (str(task.key), "title"), (accepted, "dim")]
    yield from ([_INDENT, (text, role)] for _, text, role in remarks(task))


def _change_lines(change: Change) -> Iterator[Line]:
    yield [(change.path, ""), (f"    {origin_text(change.origin)}" if change.origin else "", "dim")]
    for stretch in field_diff(change, colour=False):
        if isinstance(stretch, Folded):
            yield [(f"  {stretch}".replace("…", "..."), "dim")]
        elif isinstance(stretch, Equal):
            yield from ([("  ", ""), *line] for line in stretch.lines)
        else:
            for sign, line in spelled_out(stretch).signed():
                yield [(f"{sign} ", "added" if sign == "+" else "removed"), *line]
    if change.owner:
        yield [(f"  {owner_text(change.owner)}", "warning")]
