"""Outside text stays inside a code fence that it cannot close."""

from __future__ import annotations

import re
from collections.abc import Iterable

from core.model.text import one_line
from tui.presentation.lines import Line


def markdown_text(line: Line) -> str:
    """With its sign in the first column, where a `diff` block colours it."""
    text = "".join(one_line(text) for text, _ in line)
    return re.sub(r"^( +)([-+]) ", r"\2\1 ", text.removeprefix("  "))


def fence_for(lines: Iterable[str]) -> str:
    longest = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
    return "`" * max(3, longest + 1)
