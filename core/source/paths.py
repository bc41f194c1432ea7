"""Questions about the files of a commit."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from core.source import git
from core.source.commits import SHA


def has_path(repository: Path, commit: str, path: str) -> bool:
    """A file or a folder. The top is always there."""
    return not path or bool(git.run(repository, "ls-tree", "--name-only", commit, "--", path))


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
