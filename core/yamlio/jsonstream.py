"""JSON files. libyaml reads most of them, but not surrogate pairs or one object after another."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from core.yamlio import limits
from core.yamlio.document import Document
from core.yamlio.scalars import Dialect, as_in_json

_SPACE = re.compile(r"[ \t\n]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def json_documents(text: str, dialect: Dialect) -> list[Document] | None:
    """None when the text is not JSON, or has a fault that the YAML reader can place."""
    if text.count(",") + text.count("{") > limits.MAX_VALUES:
        return None
    decoder = json.JSONDecoder(
        object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite
    )
    documents: list[Document] = []
    line, counted, start = 1, 0, _skip_space(text, 0)
    try:
        while start < len(text):
            value, end = decoder.raw_decode(text, start)
            size = _checked_size(value, 0)
            if len(documents) >= limits.MAX_DOCUMENTS:
                return None
            line += text.count("\n", counted, start)
            documents.append(Document(value, line, text, (start, end), line, dialect, size))
            counted, start = start, _skip_space(text, end)
    except (ValueError, RecursionError):
        return None
    return documents


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) != len(pairs):
        raise ValueError("duplicate key")
    return result


def _finite(text: str) -> int | float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not finite")
    return as_in_json(number)


def _checked_size(value: Any, depth: int) -> int:
    if isinstance(value, dict | list):
        if depth >= limits.MAX_NESTING:
            raise ValueError("too deep")
        items = (*value, *value.values()) if isinstance(value, dict) else value
        return 1 + sum(_checked_size(item, depth + 1) for item in items)
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("half of a surrogate pair")
    elif isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise ValueError("wider than 64 bits")
    return 1
