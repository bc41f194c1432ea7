"""Source lines around a fault, without anything that could be a Secret's value."""

from __future__ import annotations

import re

from core.model.errors import Problem

MASK = "***"
_CONTEXT_LINES = 2
_LINE_LIMIT = 200
_LARGEST_QUOTED_FILE = 500_000  # masking reads from the top, once for each fault
# A broken file cannot say which of its values are secret, so all are masked unless the file
# shows that it holds objects and that none of them is a Secret.
_NAMES_A_KIND = re.compile(r"^kind: *[A-Za-z]+ *$", re.MULTILINE)
_MAY_BE_SECRET = re.compile(
    r"secret|stringdata|patch|^data:|\"data\"|://\S{0,500}@", re.I | re.MULTILINE
)
_ENTRY = re.compile(r"(\s*(?:- +)*)(\"?[\w./-]+\"?:(?=\s|$))?\s*(.*)")
_NO_VALUE = re.compile(r"---|\.\.\.|[|>][-+]?|[\[\]{},]*")


def problem_at(message: str, file: str, line: int, text: str) -> Problem:
    """A Problem that quotes the lines of `text` around `line`."""
    if len(text) > _LARGEST_QUOTED_FILE:
        return Problem(message, file, line)
    lines = text.split("\n", line + _CONTEXT_LINES)[: line + _CONTEXT_LINES]
    if not _NAMES_A_KIND.search(text) or _MAY_BE_SECRET.search(text):
        lines = _masked(lines)
    first = max(line - _CONTEXT_LINES, 1)
    shown = [content[:_LINE_LIMIT] for content in lines[first - 1 :]]
    return Problem(message, file, line, tuple(enumerate(shown, first)))


def _masked(lines: list[str]) -> list[str]:
    result = []
    value_column: int | None = None  # deeper lines continue a value, even if they look like keys
    open_quote = ""
    for line in lines:
        entry = _ENTRY.match(line)
        assert entry
        lead, key, value = entry.groups("")
        indent = len(line) - len(line.lstrip())
        if not line.strip():
            result.append("")
        elif open_quote or (value_column is not None and indent > value_column):
            result.append(line[:indent] + MASK)
            open_quote = "" if open_quote in line else open_quote
        else:
            harmless = _NO_VALUE.fullmatch(value) or (not lead and key in ("kind:", "apiVersion:"))
            result.append(line if harmless else f"{lead}{key}{' ' if key else ''}{MASK}")
            if not value.startswith("#"):
                value_column = (len(lead) if key else indent) if value.strip("[{") else None
            if value[:1] in ("'", '"') and value.count(value[0]) == 1:
                open_quote = value[0]
    return result
