"""Notices edits on disk by looking at the files that the last build read, and at no others."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from core.build.files import signature

_MOST_GUESSED = 20_000


class ChangeCounter:
    """Its count rises when a watched path changes, and not when other paths come to be watched."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: dict[str, tuple[int, ...]] = {}
        self._count = 0

    def __len__(self) -> int:
        return len(self._seen)

    def count(self) -> int:
        with self._lock:
            now = {path: signature(path) for path in self._seen}
            if now != self._seen:
                self._seen = now
                self._count += 1
            return self._count

    def watch_only(self, signatures: Mapping[Path, tuple[int, ...]]) -> None:
        with self._lock:
            self._seen = {str(path): value for path, value in signatures.items()}

    def watch_too(self, paths: Iterable[str]) -> None:
        with self._lock:
            for path in islice(paths, _MOST_GUESSED):
                if path not in self._seen:
                    self._seen[path] = signature(path)


def paths_below(top: Path, with_files: bool) -> Iterator[str]:
    yield str(top)
    for parent, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}/{name}" for name in (*folders, *(files if with_files else ())))
