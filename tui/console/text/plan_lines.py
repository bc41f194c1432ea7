"""A plan written out for approval: what stops it, then deletions, then the rest."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from core.model.text import counted, some_of
from core.plan.values import DELETING, Action, Plan, Task, Topic
from core.source.values import Commit
from tui.console.text.highlight_lines import UNFOLD, highlight_lines, same_lines
from tui.console.text.summary import bullets, remark_lines
from tui.presentation.changes import brief_change, by_weight, short_path
from tui.presentation.folding import folded
from tui.presentation.lines import Line, labelled, prose, sections, wrap
from tui.presentation.plan import action_label, in_console, is_worth_showing, remarks, rolled_back
from tui.presentation.times import clock

_MOST_FIELDS = 3
_MOST_COMMITS = 10
_MOST_OVERTAKEN = 3
_FEW_DELETES = 3
_INDENT = 10


def task_lines(task: Task, width: int, *, notes: bool = False) -> list[Line]:
    when = f"  {task.step}" if task.action is Action.HOOK else ""
    lines = wrap([(str(task.key), ""), (when, "dim")], width, action_label(task))
    return lines + remark_lines(remarks(task, in_console, notes=notes), width, _INDENT)


def field_lines(task: Task, width: int) -> list[Line]:
    lines: list[Line] = []
    for change in by_weight(task.changes)[:_MOST_FIELDS]:
        line = [(f"{short_path(change.path, 30)}: ", "dim"), *brief_change(change)]
        lines += wrap(line, width, [(" " * _INDENT, "")], [(" " * (_INDENT + 2), "")])
    if more := task.changes[_MOST_FIELDS:]:
        lines += prose(f"and {counted(len(more), 'more field')}", width, "dim", _INDENT)
    return lines


def warning_lines(plan: Plan, overtaken: Sequence[str], now: float, width: int) -> list[Line]:
    said = [f"Out of turn: it comes after {each}" for each in overtaken[:_MOST_OVERTAKEN]]
    if more := overtaken[_MOST_OVERTAKEN:]:
        said.append(
            f"Out of turn: and after {some_of([each.partition(',')[0] for each in more], 6)}"
        )
    if plan.rolled_back:
        said.insert(0, rolled_back(plan.rolled_back, partial(clock, now=now)))
    if plan.options.break_glass:
        said.insert(0, f"It breaks glass, and that is recorded: {plan.options.break_glass}")
    return [line for text in said for line in labelled("Warning", [(text, "bad")], width)]


def plan_lines(
    plan: Plan,
    commits: Sequence[Commit],
    width: int,
    commits_title: str = "Commits",
    *,
    unfold: bool = False,
) -> list[Line]:
    folding = folded(filter(is_worth_showing, plan.tasks), unfold=unfold)
    repeated = [line for same in folding.same for line in same_lines(same, width)]
    # A few deletes come first in full. Only many need a highlight to sum them up.
    gone = {task.key for task in folding.rest if task.action in DELETING}
    are_few = len(gone) <= _FEW_DELETES
    highlights = [
        each
        for each in plan.highlights
        if not (are_few and each.topic is Topic.DELETE and gone.issuperset(each.objects))
    ]
    opening = highlight_lines(highlights, [folding], width, None if unfold else f'"{UNFOLD}"')

    def tasks(*actions: Action) -> list[Line]:
        chosen = (task for task in folding.rest if task.action in actions)
        return [
            line for task in chosen for line in task_lines(task, width) + field_lines(task, width)
        ]

    log: list[Line] = [
        [(f"{commit.sha[:7]} ", "accent"), (commit.subject, ""), (f"  {commit.author}", "dim")]
        for commit in commits[:_MOST_COMMITS]
    ]
    if len(commits) > _MOST_COMMITS:
        log.append([(f"and {len(commits) - _MOST_COMMITS} more", "dim")])
    stuck = bullets(map(in_console, plan.obstacles), width, "bad", "!") + tasks(
        Action.BLOCKED, Action.UNKNOWN
    )
    return sections(
        (
            "This looks like an accident",
            "bad",
            bullets(map(in_console, plan.dangers), width, "bad", "!"),
        ),
        ("In the way", "bad", stuck),
        ("Deletes", "bad", tasks(*DELETING) if are_few else []),
        ("", "", opening),
        ("Deletes", "bad", [] if are_few else tasks(*DELETING)),
        (commits_title, "title", log),
        ("Applies", "title", repeated + tasks(Action.CREATE, Action.UPDATE)),
        ("Runs", "title", tasks(Action.HOOK)),
        ("Leaves in the cluster", "title", tasks(Action.KEEP)),
        ("Does not change", "title", tasks(Action.UNCHANGED)),
        ("Notices", "title", bullets(map(in_console, plan.notices), width, "warning", "!")),
    )
