"""How the config and the command line name kubeconfig contexts."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def is_among(context: str, patterns: Iterable[str]) -> bool:
    return any(context == pattern or fnmatchcase(context, pattern) for pattern in patterns)


def listed_in(flag: str | None) -> tuple[str, ...]:
    """The names and patterns of a fleet's --context."""
    return tuple(filter(None, map(str.strip, (flag or "").split(","))))
