"""The lines that a printed plan or diff opens with, and the way to what is folded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from core.plan.values import Highlight
from tui.cli import output
from tui.cli.markdown import fence_for, markdown_text
from tui.presentation.folding import Folding, SameChange
from tui.presentation.highlights import highlight_rows, overview_rows
from tui.presentation.lines import Line

REPEATED = "The same in several objects (--unfold shows each)"


def opening_lines(
    highlights: Sequence[Highlight], foldings: Sequence[Folding], unfold: bool
) -> list[Line]:
    rows = (*highlight_rows(highlights, None if unfold else "--unfold"), *overview_rows(foldings))
    return [row.line() for row in rows]


def framed(
    opening: Sequence[str | Line], details: Iterable[str | Line], ending: Sequence[str | Line]
) -> Iterator[str | Line]:
    """A terminal shows the end of a long text, so there the opening is said again."""
    details = list(details)
    yield from (*opening, *details)
    if len(opening) > 1 and output.scrolls(len(opening) + len(details) + len(ending)):
        yield from ("", *opening)
    yield from ending


def unfolding_markdown(groups: Iterable[SameChange]) -> list[str]:
    lines = [
        markdown_text([(text, "")])
        for same in groups
        for text in (same.change.path, *(f"    {key}" for key in same.keys))
    ]
    if not lines:
        return []
    fence, title = fence_for(lines), "<summary>The objects of each repeated change</summary>"
    return [f"<details>{title}", "", fence, *lines, fence, "", "</details>", ""]
