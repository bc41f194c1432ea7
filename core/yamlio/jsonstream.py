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
    documents = []
    line, counted, start = 1, 0, _skip_space(text, 0)
    try:
        while start < len(text):
            value, end = decoder.raw_decode(text, start)
            _check(value, 0)
            line += text.count("\n", counted, start)
            documents.append(Document(value, line, text, (start, end), line, dialect))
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


def _check(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth >= limits.MAX_NESTING:
            raise ValueError("too deep")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check(item, depth + 1)
    elif isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("half of a surrogate pair")
    elif isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise ValueError("wider than 64 bits")
