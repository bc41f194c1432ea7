"""What `capture` or `promote` would write."""

from __future__ import annotations

from core.edit.values import EditPlan
from core.model.text import counted
from tui.presentation.diff import changed
from tui.presentation.lines import Line


def edit_lines(plan: EditPlan) -> list[tuple[int, Line]]:
    """Each line, with its indent. What is left undone comes first, where nobody can miss it."""
    lines: list[tuple[int, Line]] = []
    for subject, path, why in plan.unplaced:
        lines += [
            (0, [("! not placed  ", "warning"), (f"{subject}  {path}".rstrip(), "")]),
            (4, [(why, "")]),
        ]
    for subject in dict.fromkeys(each.subject for each in plan.placed):
        lines.append((0, [("~ ", "changed"), (subject, "")]))
        lines += [(4, [(each.path, "")]) for each in plan.placed if each.subject == subject]
    for file in plan.files:
        for hunk in file.hunks:
            lines.append((0, [(f"{file.name}:{hunk.line}", "title")]))
            sides = ([[(text, "")] for text in part] for part in (hunk.removed, hunk.added))
            lines += [(2, [(f"{sign} ", ""), *line]) for sign, line in changed(*sides).signed()]
    return lines + [(0, [(f"note: {note}", "dim")]) for note in plan.notes]


def edit_summary(plan: EditPlan, nothing: str) -> str:
    parts = [f"{counted(len(plan.placed), 'field')} in {counted(len(plan.files), 'file')}"] * bool(
        plan.files
    )
    parts += [f"{len(plan.unplaced)} not placed"] * bool(plan.unplaced)
    return ", ".join(parts) or nothing
