"""A line of a log, coloured by its level, or set off by a bar."""

from __future__ import annotations

import re
from functools import lru_cache

from core.session.values import LogLine
from tui.presentation.lines import Line, Span, wrap

_LEVELS = (
    (re.compile(r"\b(ERROR|FATAL|PANIC|CRITICAL)\b|^(panic|fatal|error)\b"), "removed"),
    (re.compile(r"\bWARN(ING)?\b"), "warning"),
)


def log_text(line: LogLine) -> Span:
    if line.remark:
        return f"({line.text})", "dim"
    return line.text, next((role for level, role in _LEVELS if level.search(line.text)), "")


@lru_cache(maxsize=8192)
def quoted(text: Span, width: int) -> list[Line]:
    return wrap([text], width, [("│ ", "border")], [("│   ", "border")])
