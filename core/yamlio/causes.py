"""Names the usual reasons why a file is not YAML, which the parser's own words hide."""

from __future__ import annotations

import re

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%|<%")
_TAB_INDENT = re.compile(r"[ -]*\t")
_ODD_SPACE = re.compile("^[ ]*[\u00a0\u2000-\u200b\u3000]|:[\u00a0\u2000-\u200b\u3000]")


def conflict_in(text: str) -> tuple[str, int] | None:
    if "<<<<<<<" in text and (found := _CONFLICT.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        return "Git conflict markers: finish the merge", line
    return None


def likely_cause(text: str, line: int) -> tuple[str, int] | None:
    """A cause and its line, for a fault that the parser met at `line`."""
    lines = text.split("\n", line)[:line]
    for number in range(len(lines), max(len(lines) - 3, 0), -1):
        content = lines[number - 1]
        if _TEMPLATE.search(content) and not content.lstrip().startswith("#"):
            return "an unrendered template: render it first, or quote the value", number
        if _TAB_INDENT.match(content):
            return "a tab is used for indentation; YAML takes only spaces", number
        if _ODD_SPACE.search(content):
            return "a no-break or other special space stands where YAML needs a plain one", number
    return None
