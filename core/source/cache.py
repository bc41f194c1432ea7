"""The private cache of repositories and charts: how processes take turns in it, and its size."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.folders import cache_folder
from core.model.errors import SourceError

FORMAT = "git-v1"
REMOTES, TREES, CHARTS = f"{FORMAT}/remotes", f"{FORMAT}/trees", "charts/v2"
ALL_TREES = "all"  # the name of the one lock in TREES
LIMIT_VARIABLE = "GITOPS_TUI_CACHE_MIB"
DEFAULT_LIMIT_MIB = 2048
# Another console may be building from what it used a moment ago.
RECENT_SECONDS = 300
_SEAL = ".seal"
_SIZES = "sizes-v1"
_ENTRY = re.compile("[0-9a-f]{32,64}")
_LOCK_DEADLINE = 660.0  # longer than a fetch may take


class CacheUnusable(SourceError):
    """The disk refuses, so fetching again would not help."""


@contextmanager
def locked(area: str, name: str) -> Iterator[Path]:
    """Yields the area's folder. The kernel frees the lock of a process that dies."""
    try:
        folder = cache_folder() / area
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / f"{name}.lock", "wb") as lock:
            _wait_for(lock.fileno(), lock.name)
            yield folder
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        which = "Git cache" if area.startswith(FORMAT) else "cache"
        raise CacheUnusable(
            f"the {which} cannot be written{place}: {error.strerror}; "
            "free some space, or set XDG_CACHE_HOME to another folder"
        ) from None


def cached_folder(area: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder kept for `key`. If none is whole, `fill` is given an empty one to make it from."""
    name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    with locked(area, name) as folder:
        entry, draft = folder / name, folder / f"{name}.draft"
        is_new = not _is_whole(entry)
        if is_new:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                fill(draft)
                (draft / _SEAL).write_bytes(_hash_of_files(draft))
                discard(entry)
                draft.rename(entry)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        note_use(entry, grew=is_new)
    return entry


def _is_whole(entry: Path) -> bool:
    """A template that went missing from a chart would be pruned from the cluster."""
    with suppress(OSError):
        return (entry / _SEAL).read_bytes() == _hash_of_files(entry)
    return False


def _hash_of_files(folder: Path) -> bytes:
    """Of content alone, so that a cache can be copied to a bastion that cannot pull."""
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != folder / _SEAL:
            digest.update(os.fsencode(file.relative_to(folder)) + b"\0")
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest().encode()


def note_use(entry: Path, *, grew: bool = False) -> None:
    """When the cache grew, it is brought back under its limit."""
    os.utime(entry)
    if grew:
        _size_note(entry).unlink(missing_ok=True)
        _trim()


def discard(entry: Path) -> None:
    """Renames first, so that a reader sees all of an entry or none of it."""
    if entry.is_dir():
        trash = entry.with_name("trash")
        shutil.rmtree(trash, ignore_errors=True)
        entry.rename(trash)
        shutil.rmtree(trash, ignore_errors=True)
    else:
        entry.unlink(missing_ok=True)
    _size_note(entry).unlink(missing_ok=True)


def _limit() -> int:
    given = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_LIMIT_MIB)
    if not given.isdecimal():
        raise CacheUnusable(f"{LIMIT_VARIABLE} must be a whole number of MiB, such as 4096")
    return int(given) << 20


def _trim() -> None:
    """Drops what was used longest ago. Entries come and go meanwhile, so any step may fail."""
    found = []
    for area in (REMOTES, TREES, "charts/*"):
        for entry in cache_folder().glob(f"{area}/*"):
            if _ENTRY.fullmatch(entry.name):
                with suppress(OSError):
                    lock = f"{ALL_TREES if area == TREES else entry.name}.lock"
                    found.append((entry.stat().st_mtime, _size_of(entry), entry, lock))
    excess = sum(size for _, size, _, _ in found) - _limit()
    for _, size, entry, lock in sorted(found):
        if excess <= 0:
            return
        with suppress(OSError), open(entry.with_name(lock), "wb") as held:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if time.time() - entry.stat().st_mtime >= RECENT_SECONDS:
                discard(entry)
                excess -= size


def _size_note(entry: Path) -> Path:
    return cache_folder() / _SIZES / f"{entry.parent.name}-{entry.name}"


def _size_of(entry: Path) -> int:
    note = _size_note(entry)
    with suppress(OSError, ValueError):
        return int(note.read_text())
    files = (f"{parent}/{name}" for parent, _, names in os.walk(entry) for name in names)
    size = sum(os.lstat(file).st_blocks * 512 for file in files)
    note.parent.mkdir(exist_ok=True)
    note.write_text(str(size))
    return size


def _wait_for(descriptor: int, name: str) -> None:
    deadline = time.monotonic() + _LOCK_DEADLINE
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
    raise CacheUnusable(f"another gitops-tui does not let go of {name}")
