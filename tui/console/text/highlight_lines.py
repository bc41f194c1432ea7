"""Highlights, and changes that are the same in many objects."""

from __future__ import annotations

from collections.abc import Sequence

from core.plan.values import Action, Highlight, Plan, Task
from tui.presentation.changes import brief_change, short_path
from tui.presentation.folding import Folding, SameChange, folded
from tui.presentation.highlights import highlight_rows, is_cut, overview_rows
from tui.presentation.lines import Line, wrap
from tui.presentation.plan import action_label

UNFOLD = "unfold"
_INDENT = " " * 10


def can_unfold(plan: Plan) -> bool:
    return is_cut(plan.highlights) or bool(folded(plan.tasks).same)


def highlight_lines(
    highlights: Sequence[Highlight], foldings: Sequence[Folding], width: int, unfold: str | None
) -> list[Line]:
    """`unfold` says how to see them all. With None, they are all there, and none is shortened."""
    rows = (*highlight_rows(highlights, unfold), *overview_rows(foldings))
    return [line for row in rows for line in row.fitted(width, whole=unfold is None)]


def same_lines(same: SameChange, width: int) -> list[Line]:
    field = [(f"{short_path(same.change.path, 30)}: ", "dim"), *brief_change(same.change)]
    label = action_label(Task(same.keys[0], Action.UPDATE))
    return wrap([(str(same), "")], width, label) + wrap(field, width, [(_INDENT, "")])
