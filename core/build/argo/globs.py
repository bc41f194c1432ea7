"""Argo CD's patterns, for names, addresses and the files of a directory source."""

from __future__ import annotations

import re

from core.build.declared.fields import Unusable
from core.build.kustomize.go_regexp import compiled
from core.build.kustomize.place import Fault
from core.model.text import one_line

_TOKEN = re.compile(r"\\.|\[!?[^\]]+\]|\*\*|.", re.DOTALL)


def matches(pattern: str, text: str, *, by_segment: bool = False) -> bool:
    """With `by_segment`, only `**` crosses a slash."""
    one = "[^/]" if by_segment else "."
    wild = {"**": ".*", "*": f"{one}*", "?": one}
    pieces, depth = [], 0
    for token in _TOKEN.findall(pattern):
        if token == "{" or (depth and token in ",}"):
            depth += {"{": 1, "}": -1}.get(token, 0)
            pieces.append({"{": "(?:", ",": "|", "}": ")"}[token])
        elif token.startswith("[") and len(token) > 1:
            members = re.escape(token[1:-1].removeprefix("!")).replace("\\-", "-")
            pieces.append(f"[{'^' * token.startswith('[!')}{members}]")
        else:
            pieces.append(wild.get(token) or re.escape(token[-1]))
    try:
        return bool(compiled(f"^(?:{''.join(pieces)})\\z").search(text))
    except Fault:
        raise Unusable(f'the pattern "{one_line(pattern, 80)}" is malformed') from None
