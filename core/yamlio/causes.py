"""Names the usual reasons why a file is not YAML, which the parser's own words hide."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from core.model.keys import FieldPath
from core.yamlio.document import Document

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%|<%")
_TAB_INDENT = re.compile(r"[ -]*\t")
_ODD_SPACES = "\u00a0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"
_ODD_SPACE = re.compile(f"^ *[{_ODD_SPACES}]|:[{_ODD_SPACES}]")
_ODD_SPACE_CAUSE = "a no-break or other special space stands where YAML needs a plain one"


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
        if content.startswith("```"):
            return "a Markdown code fence; remove it", number
        if _TEMPLATE.search(content) and not content.lstrip().startswith("#"):
            return "an unrendered template: render it first, or quote the value", number
        if _TAB_INDENT.match(content):
            return "a tab is used for indentation; YAML takes only spaces", number
        if _ODD_SPACE.search(content):
            return _ODD_SPACE_CAUSE, number
        if content.lstrip().startswith(("//", "/*")):
            return "neither JSON nor YAML has // or /* comments", number
    return None


def special_spaces(text: str, documents: list[Document]) -> list[tuple[str, int]]:
    """Indentation pasted from a web page parses, but as a part of the key that follows it."""
    if text.isascii() or not any(space in text for space in _ODD_SPACES):
        return []
    return [
        (_ODD_SPACE_CAUSE, document.line_of(path))
        for document in documents
        for path in _odd_keys(document.value, ())
        if not document.is_quoted_key(path)
    ][:1]


def _odd_keys(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str) and step.strip(_ODD_SPACES) != step:
                yield (*path, step)
            yield from _odd_keys(item, (*path, step))
