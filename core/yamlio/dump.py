"""Plain data as YAML that means the same to kubectl, kustomize and any YAML 1.1 or 1.2 reader.

Written by hand because PyYAML's dumper is several times slower, and leaves strings such as
`y`, `1e3` and `0o7` unquoted, which Go reads as other types.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from core.yamlio.scalars import WORDS

_PLAIN = re.compile(r"(?:[A-Za-z/_$(]|--?[A-Za-z]|[0-9.]+[GKMTPhimsu][a-z]?$)[ -~]*")
_NEEDS_ESCAPE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LONGEST_SIMPLE_KEY = 1000


def dump_documents(bodies: Iterable[Any]) -> str:
    documents = []
    for body in bodies:
        out: list[str] = []
        if body and isinstance(body, dict | list | tuple):
            _write_block(body, "", "", out)
        else:
            out.append(f"{_inline(body)}\n")
        documents.append("".join(out))
    return "---\n".join(documents)


def _write_block(value: Any, lead: str, indent: str, out: list[str]) -> None:
    """`lead` opens the first line, and `indent` every later one."""
    deeper = indent + "  "
    if not isinstance(value, dict):
        for item in value:
            if item and isinstance(item, dict | list | tuple):
                _write_block(item, f"{lead}- ", deeper, out)
            else:
                out.append(f"{lead}- {_scalar(item, deeper)}\n")
            lead = indent
        return
    for key, item in value.items():
        name = _short_string(key) if len(key) < 100 else _string(key)
        if len(name) > 100 and len(name.encode()) > _LONGEST_SIMPLE_KEY:
            name = f"? {name}\n{indent}"
        if item and isinstance(item, dict | list | tuple):
            out.append(f"{lead}{name}:\n")
            inner = deeper if isinstance(item, dict) else indent
            _write_block(item, inner, inner, out)
        else:
            out.append(f"{lead}{name}: {_scalar(item, deeper)}\n")
        lead = indent


def _scalar(value: Any, indent: str) -> str:
    if not isinstance(value, str) or "\n" not in value:
        return _inline(value)
    if value[0] in " \t\n" or value.endswith("\n\n") or _NEEDS_ESCAPE.search(value):
        return _string(value)
    lines = [indent + line if line else "" for line in value.removesuffix("\n").split("\n")]
    return ("|\n" if value.endswith("\n") else "|-\n") + "\n".join(lines)


def _inline(value: Any) -> str:
    if isinstance(value, str):
        return _short_string(value) if len(value) < 100 else _string(value)
    text = json.dumps(value)
    # YAML 1.1 wants a point in every float.
    return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text


def _string(text: str) -> str:
    if (
        _PLAIN.fullmatch(text)
        and text not in WORDS["kubectl"]
        and text[-1] not in ": "
        and ": " not in text
        and " #" not in text
    ):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


_short_string = lru_cache(maxsize=4096)(_string)
