"""Questions about the files of a commit."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from core.source import git
from core.source.commits import SHA

_LINK_OR_SUBMODULE = ("120000", "160000")


@lru_cache(maxsize=256)
def has_path(repository: Path, commit: str, path: str) -> bool:
    """A file or a folder. The top is always there."""
    return not path or bool(git.run(repository, "ls-tree", "--name-only", commit, "--", path))


@lru_cache(maxsize=4)
def folders_of(repository: Path, commit: str) -> frozenset[str]:
    listed = git.run(repository, "ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", commit)
    return frozenset(listed.split("\0"))


def changed_paths(repository: Path, old: str, new: str) -> frozenset[str] | None:
    """The files that differ, and the folders that gain or lose an entry; "." is the top.

    None when any path may now lead elsewhere, or when Git cannot tell.
    """
    try:
        listed = git.run(repository, "diff-tree", "-r", "-t", "-z", "--no-renames", old, new)
    except git.GitFailed:
        return None
    changed, words = set[str](), listed.split("\0")[:-1]
    for details, path in zip(words[::2], words[1::2], strict=True):
        *modes, _, _, status = details.removeprefix(":").split()
        if not set(modes).isdisjoint(_LINK_OR_SUBMODULE) or path == ".gitmodules":
            return None
        if status != "M":
            changed.update((path, posixpath.dirname(path) or "."))
        elif modes[0] != "040000":
            changed.add(path)
    return frozenset(changed)


def has_changed(repository: Path, old: str, new: str, path: str) -> bool:
    """True too when the repository lacks `old`."""
    with suppress(git.GitFailed):
        if SHA.fullmatch(old):
            return bool(git.run(repository, "diff-tree", "-r", old, new, "--", path or "."))
    return True


def was_moved(repository: Path, old: str, new: str, old_path: str, new_path: str) -> bool:
    """Whether one folder is gone, and Git finds most of its files again in the other."""
    if not (SHA.fullmatch(old) and old_path and new_path):
        return False
    try:
        if has_path(repository, new, old_path):
            return False
        options = ("-r", "-z", "--find-renames", "--name-status", "--diff-filter=DR")
        listed = git.run(repository, "diff-tree", *options, old, new, "--", old_path, new_path)
    except git.GitFailed:  # a shallow clone lacks the old commit
        return False
    moved = deleted = 0
    words = iter(listed.split("\0")[:-1])
    for status in words:
        was_inside = next(words).startswith(f"{old_path}/")
        if status.startswith("R"):
            moved += next(words).startswith(f"{new_path}/") and was_inside
        else:
            deleted += was_inside
    return moved > deleted
