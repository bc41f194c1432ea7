"""Shows the edits of `capture` or `promote`, asks, and writes them."""

from __future__ import annotations

from argparse import Namespace

from core.model.text import counted
from core.operations.file_edits import FileEdits
from tui.cli import output
from tui.cli.approval import approve
from tui.presentation.edits import edit_lines, edit_summary


async def carry_out(args: Namespace, edits: FileEdits, nothing: str) -> int:
    plan = edits.write
    lines = ([(" " * indent, ""), *line] for indent, line in edit_lines(plan))
    output.result([plan.title, *lines, edit_summary(plan, nothing)])
    if plan.files:
        what = (
            f"{'Edit and commit' if edits.commits else 'Edit'} {counted(len(plan.files), 'file')}"
        )
        approval = await approve(args, edits, what)
        output.result(f"Done: {await edits.run(approval).result()}")
    return 1 if plan.unplaced else 0
