"""Which commit took a line out."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from core.source import git

_COMMITS_SEARCHED = 100
_PATCH = ("--patch", "--unified=0", "--no-textconv", "--no-ext-diff", "--no-color")


def last_to_remove(
    repository: Path, commit: str, text: str, folders: Collection[str], is_dirty: bool
) -> str | None:
    """The latest that left fewer lines with that text. None if an uncommitted edit did."""
    if not text.isprintable() or not text:
        return None
    search, paths = (*_PATCH, f"-S{text}"), ("--", *(folder or "." for folder in folders))
    with suppress(git.GitFailed):  # a folder is not in Git, or a partial clone lacks a file
        if is_dirty and _removes(git.run(repository, "diff", *search, commit, *paths), text):
            return None
        recent = git.run(repository, "rev-list", f"-{_COMMITS_SEARCHED}", commit, *paths).split()
        options = ("--no-walk=unsorted", "--format=%x00%H", *search)
        for patch in git.run(repository, "log", *options, *recent or [commit], *paths).split("\0"):
            if _removes(patch, text):
                return patch.split()[0]
    return None


def _removes(patch: str, text: str) -> bool:
    signs = re.findall(rf"^([-+])(?!-- a/|\+\+ b/).*(?<!\w){re.escape(text)}(?!\w)", patch, re.M)
    return signs.count("-") > signs.count("+")
