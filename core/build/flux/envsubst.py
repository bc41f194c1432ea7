"""`${name}` and its Bash-like forms, in one string."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial

from core.build.declared.fields import Unusable

_OPENING = re.compile(r"\$\$|\$\{")
_HEAD = re.compile(r"(#?)(\w+)(:[-=?+]|[=:]|\^\^?|,,?|##?|%%?|/[/#%]?|(?=\}))")
_IN_ARGUMENT = re.compile(r"\$\{|\}")
_MALFORMED = "a ${...} in it is malformed; write $${ for a ${ that is no variable"
_MAX_DEPTH = 20
_MAX_GROWTH = 2 << 20  # characters; no cluster stores an object of that size
_LONGEST_TRIMMED = 1 << 14  # trimming tries every length
_DEFAULTS = ("=", ":=", ":-")

# Given a name, whether the text gives it a default, and what the text makes of its value.
Lookup = Callable[[str, bool, Callable[[str], str]], str]


def substituted(text: str, lookup: Lookup) -> str:
    pieces, position, growth = [], 0, 0
    while found := _OPENING.search(text, position):
        pieces.append(text[position : found.start()])
        if found[0] == "$$":
            value, position = "$", found.end()
        else:
            value, position = _expression(text, found.end(), lookup, 0)
        _require_room(growth := growth + len(value))
        pieces.append(value)
    return "".join(pieces) + text[position:]


def _expression(text: str, start: int, lookup: Lookup, depth: int) -> tuple[str, int]:
    """Its value, and where it ends."""
    head = _HEAD.match(text, start)
    if head is None or depth > _MAX_DEPTH:
        raise Unusable(_MALFORMED)
    argument, position = "", head.end()
    while found := _IN_ARGUMENT.search(text, position):
        argument += text[position : found.start()]
        if found[0] == "}":
            shape = _length if head[1] else partial(_applied, head[3], argument)
            return lookup(head[2], head[3] in _DEFAULTS, shape), found.end()
        inner, position = _expression(text, found.end(), lookup, depth + 1)
        argument += inner
        _require_room(len(argument))
    raise Unusable(_MALFORMED)


def _length(value: str) -> str:
    return str(len(value.encode()))


def _applied(sign: str, argument: str, value: str) -> str:
    match sign:
        case "":
            return value
        case "=" | ":=" | ":-" | ":?" | ":+":
            return value or argument
        case "^" | "^^" | "," | ",,":
            end = 1 if len(sign) == 1 else len(value)
            return (value[:end].upper() if "^" in sign else value[:end].lower()) + value[end:]
        case ":":
            return _slice(value, argument)
        case "#" | "##" | "%" | "%%":
            return _trimmed(sign, value, argument)
    if not re.search(r"(?<!\\)/", argument):
        raise Unusable(_MALFORMED)
    old, new = (
        part.replace("\\/", "/") for part in (*re.split(r"(?<!\\)/", argument, maxsplit=1), "")[:2]
    )
    if sign == "/#":
        return new + value.removeprefix(old) if value.startswith(old) else value
    if sign == "/%":
        return value.removesuffix(old) + new if value.endswith(old) else value
    _require_room(len(new) * (1 if sign == "/" else value.count(old)))
    return value.replace(old, new, 1 if sign == "/" else -1)


def _require_room(size: int) -> None:
    if size > _MAX_GROWTH:
        raise Unusable(f"its variables add more than {_MAX_GROWTH >> 20} MiB to one value")


def _slice(value: str, argument: str) -> str:
    if not (found := re.fullmatch(r"(-?\d{1,9})(?::(\d{1,9}))?", argument)):
        return value
    try:
        return value.encode()[int(found[1]) :][: int(found[2]) if found[2] else None].decode()
    except ValueError:
        raise Unusable("a slice of a variable counts bytes, and cuts a letter in two") from None


def _trimmed(sign: str, value: str, pattern: str) -> str:
    if len(value) > _LONGEST_TRIMMED:
        raise Unusable(f"{sign} trims no variable of more than {_LONGEST_TRIMMED:,} characters")
    sizes = range(1, len(value) + 1)
    for size in sizes if len(sign) == 1 else reversed(sizes):
        cut, rest = (value[:size], value[size:]) if "#" in sign else (value[-size:], value[:-size])
        if fnmatchcase(cut, pattern):
            return rest
    return value
