"""The private Git cache: where it is, and how processes take turns in it."""

from __future__ import annotations

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.folders import cache_folder
from core.model.errors import SourceError

FORMAT = "git-v1"
_LOCK_DEADLINE = 660.0  # longer than a fetch may take


class CacheUnusable(SourceError):
    """The disk refuses, so fetching again would not help."""


@contextmanager
def locked(area: str, name: str) -> Iterator[Path]:
    """Yields the area's folder. The kernel frees the lock of a process that dies."""
    try:
        folder = cache_folder() / FORMAT / area
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / f"{name}.lock", "wb") as lock:
            _wait_for(lock.fileno(), lock.name)
            yield folder
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        raise CacheUnusable(
            f"the Git cache cannot be written{place}: {error.strerror}; "
            "free some space, or set XDG_CACHE_HOME to another folder"
        ) from None


def _wait_for(descriptor: int, name: str) -> None:
    deadline = time.monotonic() + _LOCK_DEADLINE
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
    raise CacheUnusable(f"another gitops-tui does not let go of {name}")
