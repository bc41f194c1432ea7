"""Go's regular expressions, as far as selectors and field paths use them."""

from __future__ import annotations

import re
import warnings
from functools import lru_cache

from core.build.kustomize.place import Fault

_POSIX_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": r"\s",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9a-fA-F",
}
_ESCAPE = re.compile(r"\\Q(.*?)(?:\\E|$)|\\.", re.DOTALL)
_NOT_IN_GO = re.compile(r"\(\?(?:[=!>#(]|<[=!]|P=)|[*+?}]\+")
_FLAGS = re.compile(r"\(\?([ims]+)\)(.*)", re.DOTALL)
_LITERAL = re.compile(r"[\w:-]+")


def is_literal(pattern: str) -> bool:
    return _LITERAL.fullmatch(pattern) is not None


@lru_cache(maxsize=512)
def compiled(pattern: str) -> re.Pattern[str]:
    source = _ESCAPE.sub(_translate_escape, pattern)
    for name, members in _POSIX_CLASSES.items():
        source = source.replace(name, members)
    for _ in range(source.count("(?")):  # Python takes flags for a group, not from a point on
        source = _FLAGS.sub(_scope_flags, source)
    source = re.sub(r"\(\?<(?=\w)", "(?P<", source)
    try:
        if _NOT_IN_GO.search(re.sub(r"\\.|\[[^]]*]", "x", source)):
            raise re.error("Go has no look-around and no possessive repeats")
        with warnings.catch_warnings(action="ignore"):
            return re.compile(source, re.ASCII)
    except (re.error, OverflowError, RecursionError) as error:
        raise Fault(f'"{pattern[:100]}" is not a valid regular expression: {error}') from None


def _scope_flags(found: re.Match[str]) -> str:
    """They last to the end of the group that they stand in, through each of its branches."""
    branches, depth, start, rest = [], 0, 0, found[2]
    end = len(rest)
    for sign in re.finditer(r"\\.|\[[^]]*]|[()|]", rest):
        depth += {"(": 1, ")": -1}.get(sign[0], 0)
        if depth < 0:
            end = sign.start()
            break
        if depth == 0 and sign[0] == "|":
            branches.append(rest[start : sign.start()])
            start = sign.end()
    branches.append(rest[start:end])
    return "|".join(f"(?{found[1]}:{branch})" for branch in branches) + rest[end:]


def _translate_escape(found: re.Match[str]) -> str:
    if found[1] is not None:
        return re.escape(found[1])
    if found[0][1] in "123456789":
        raise Fault("a regular expression may not refer back to a group")
    return r"\Z" if found[0] == r"\z" else found[0]
