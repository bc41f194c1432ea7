"""A line of a log, coloured by its level."""

from __future__ import annotations

import re

from core.session.values import LogLine
from tui.presentation.lines import Line

_LEVELS = (
    (re.compile(r"\b(ERROR|FATAL|PANIC|CRITICAL)\b|^(panic|fatal|error)\b"), "removed"),
    (re.compile(r"\bWARN(ING)?\b"), "warning"),
)


def log_text(line: LogLine) -> Line:
    if line.remark:
        return [(f"({line.text})", "dim")]
    return [(line.text, next((role for level, role in _LEVELS if level.search(line.text)), ""))]
