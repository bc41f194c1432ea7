"""The files and folders that a build read. While they stay the same, so does the build."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import Struct


def signature(path: Path | str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class FilesRead(Struct, frozen=True, eq=False, dict=True):
    root: Path
    signatures: Mapping[Path, tuple[int, ...]]  # each from just before it was read
    reads_more: bool = False  # any new commit may change the build
    reads_web: bool = False  # so may time
    given: tuple[Path, ...] = ()  # named with -f, and so read from the disk even for a commit

    def were_edited(self) -> bool:
        return any(signature(path) != then for path, then in self.signatures.items())

    def given_were_edited(self) -> bool:
        read = (path for path in self.given if path in self.signatures)
        return any(signature(path) != self.signatures[path] for path in read)

    def changed_after(self, nanoseconds: int) -> bool:
        """Whether any had been changed since that time when it was read."""
        return any(then and then[1] >= nanoseconds for then in self.signatures.values())

    def are_among(self, changed: Collection[str] | None) -> bool:
        """For a build of a commit. None: anything may have changed."""
        return changed is None or self.reads_more or not self.names.isdisjoint(changed)

    @cached_property
    def names(self) -> frozenset[str]:
        """As Git knows them, behind any link. Ask while the files are there."""
        root = os.path.realpath(self.root)
        return frozenset(os.path.relpath(os.path.realpath(p), root) for p in self.signatures)

    def folders(self) -> set[str]:
        """Those in which a change to any of them shows."""
        found = set()
        for path in self.signatures:
            if os.path.isdir(path):
                found.add(str(path))
            elif os.path.islink(path):
                found.add(os.path.dirname(os.path.realpath(path)))
        return found
