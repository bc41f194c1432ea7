"""Folders that Git takes for renamed between two revisions."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from pathlib import Path

from core.source import git


class RenamedFolders:
    def __init__(
        self, repository: Path, base: str, head: str | None, roots: tuple[Path, Path]
    ) -> None:
        """Without `head`, the work tree is meant. `roots` hold the files of the two."""
        self._repository, self._roots = repository, roots
        self._revisions = (base, head) if head else (base,)

    @cached_property
    def _files(self) -> list[tuple[str, str]]:
        options = ("-z", "--find-renames", "--name-status", "--diff-filter=R")
        words = git.run(self._repository, "diff", *options, *self._revisions, "--").split("\0")
        return list(zip(words[1::3], words[2::3], strict=True))

    def former(self, folder: str) -> str | None:
        """For a folder that is new: the one that is gone, and that most of its files came from."""
        old_root, new_root = self._roots
        if not folder or (old_root / folder).exists():
            return None
        sources = Counter(
            old.removesuffix(new.removeprefix(folder))
            for old, new in self._files
            if new.startswith(f"{folder}/") and old.endswith(new.removeprefix(folder))
        )
        return next((f for f, _ in sources.most_common() if not (new_root / f).exists()), None)
