"""Globs with `**` and braces, matched one path segment at a time.

Matching by segments tells a walk which folders it need not enter, and takes linear time.
"""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable

MAX_GLOB_LENGTH = 1000
MAX_ALTERNATIVES = 1000
_TOKEN = re.compile(r"\\.|\[[!^]?[^\]/]+\]|.", re.DOTALL)

# How far each alternative has matched: pairs of alternative and segment.
GlobPosition = frozenset[tuple[int, int]]


class Glob:
    """Raises ValueError for a malformed pattern."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_GLOB_LENGTH:
            raise ValueError(f"it is longer than {MAX_GLOB_LENGTH} characters")
        self.pattern = pattern
        self._alternatives = [_segments(tokens) for tokens in _expand(_TOKEN.findall(pattern))]
        self.start = self._closed({(index, 0) for index in range(len(self._alternatives))})

    def enter(self, position: GlobPosition, folder: str) -> GlobPosition:
        """Empty when nothing below the folder can match."""
        reached = set()
        for index, segment in position:
            segments = self._alternatives[index]
            if (matches := segments[segment]) is None:
                reached.add((index, segment))
            elif segment + 1 < len(segments) and matches(folder):
                reached.add((index, segment + 1))
        return self._closed(reached)

    def accepts(self, position: GlobPosition, file: str) -> bool:
        """An extension in capitals counts as one in small letters."""
        stem, dot, extension = file.rpartition(".")
        folded = f"{stem}.{extension.lower()}" if dot else file
        for index, segment in position:
            segments = self._alternatives[index]
            if segment + 1 == len(segments):
                matches = segments[segment]
                if matches is None or matches(file) or matches(folded):
                    return True
        return False

    def matches(self, path: str) -> bool:
        *folders, file = path.split("/")
        position = self.start
        for folder in folders:
            position = self.enter(position, folder)
        return self.accepts(position, file)

    def _closed(self, position: set[tuple[int, int]]) -> GlobPosition:
        """Adds the steps past each `**`, which may span no folder at all."""
        for index, segment in list(position):
            segments = self._alternatives[index]
            while segments[segment] is None and segment + 1 < len(segments):
                segment += 1
                position.add((index, segment))
        return frozenset(position)


def _expand(tokens: list[str]) -> list[list[str]]:
    stack: list[tuple[list[list[str]], list[list[str]]]] = []  # before a brace, and inside it
    current: list[list[str]] = [[]]
    for token in tokens:
        if token == "{":
            stack.append((current, []))
            current = [[]]
        elif token in ",}" and stack:
            before, choices = stack[-1]
            choices += current
            current = [[]]
            if len(before) * len(choices) > MAX_ALTERNATIVES:
                raise ValueError(f"its braces give more than {MAX_ALTERNATIVES} alternatives")
            if token == "}":
                stack.pop()
                current = [head + tail for head in before for tail in choices]
        elif token in ("[", "}", "\\"):
            raise ValueError(f'it has a stray "{token}"')
        else:
            for alternative in current:
                alternative.append(token)
    if stack:
        raise ValueError('a "{" is not closed')
    return current


def _segments(tokens: list[str]) -> list[Callable[[str], object] | None]:
    """A test for each segment; None stands for `**`."""
    parts = [
        part for part in "".join(map(_for_fnmatch, tokens)).split("/") if part not in ("", ".")
    ]
    if ".." in parts:
        raise ValueError('".." leaves the project\'s folder')
    if not parts:
        raise ValueError("it names no file")
    return [None if part == "**" else re.compile(fnmatch.translate(part)).match for part in parts]


def _for_fnmatch(token: str) -> str:
    if token[0] == "\\":
        return f"[{token[1]}]" if token[1] in "*?[" else token[1]
    return f"[!{token[2:]}" if token.startswith("[^") else token
