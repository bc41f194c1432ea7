"""Helm's `--set`, by which a `targetPath` is read. A command line is no place for a Secret."""

from __future__ import annotations

import re
from typing import Any

from core.model.keys import Json

_TEXT = r"(?:\\.|[^\\%s])*"
_STEP = re.compile(r"\.?((?:\\.|[^\\=\[,.])+)|\[(\d{1,4})\]", re.DOTALL)
_LIST = re.compile(rf"=\{{({_TEXT % '}'})\}},?", re.DOTALL)
_SCALAR = re.compile(rf"=({_TEXT % ','})(?:,|\\?\Z)", re.DOTALL)
_ITEM = re.compile(rf"(?:^|,)({_TEXT % ','})", re.DOTALL)
_TYPED: Json = {"true": True, "false": False, "null": None}


def set_values(values: Json, text: str, *, as_strings: bool) -> list[Any]:
    """Changes `values` in place, and returns what it has set. Raises ValueError."""

    def typed(written: str) -> Any:
        plain = _unescaped(written)
        if as_strings:
            return plain
        if re.fullmatch(r"0|(?!0)[-+]?[0-9]{1,19}", plain) and -(2**63) <= int(plain) < 2**63:
            return int(plain)
        return _TYPED.get(plain.lower(), plain)

    position, given = 0, []
    while position < len(text):
        steps: list[str | int] = []
        while step := _STEP.match(text, position):
            steps.append(_unescaped(step[1]) if step[1] else int(step[2]))
            position = step.end()
        is_list = text.startswith("={", position)
        found = (_LIST if is_list else _SCALAR).match(text, position)
        if not (found and steps and isinstance(steps[0], str)):
            raise ValueError
        given.append(list(map(typed, _ITEM.findall(found[1]))) if is_list else typed(found[1]))
        _put(values, steps, given[-1])
        position = found.end()
    return given


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)


def _put(holder: Any, steps: list[str | int], value: Any) -> Any:
    """Maps and lists are changed in place, but a list that must grow is copied, as in Go."""
    if not steps:
        return value
    step = steps[0]
    if isinstance(step, str) and isinstance(holder, dict | None):
        holder = {} if holder is None else holder
        holder[step] = _put(holder.get(step), steps[1:], value)
    elif isinstance(step, int) and isinstance(holder, list | None):
        if holder is None or step >= len(holder):
            holder = [*(holder or ()), *[None] * (step + 1 - len(holder or ()))]
        holder[step] = _put(holder[step], steps[1:], value)
    else:
        raise ValueError
    return holder
