"""Commits unpacked in the private cache, byte for byte: no attributes, filters or hooks."""

from __future__ import annotations

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from core.model.errors import SourceError
from core.source import git
from core.source.cache import ALL_TREES, RECENT_SECONDS, TREES, discard, locked, note_use

MAX_FILES = 500_000
MAX_BYTES = 4 * 1024**3
KEPT = 8
# Another console may be building from a tree that it used a moment ago, so more of those stay.
KEPT_WHILE_RECENT = 48
_LINK, _SUBMODULE, _EXECUTABLE = b"120000", b"160000", b"100755"


class _Entry(NamedTuple):
    mode: bytes
    sha: bytes
    path: str


class Graft(NamedTuple):
    """A commit whose files belong in a folder of the tree."""

    path: str
    repository: Path
    commit: str


def unpacked(repository: Path, commit: str, submodules: Sequence[Graft] = ()) -> Path:
    """The commit's files. A submodule that is not given is an empty folder."""
    grafts = [Graft("", repository, commit), *sorted(submodules)]  # the outer ones first
    described = ascii([(graft.path, graft.commit) for graft in grafts]).encode()
    with locked(TREES, ALL_TREES) as trees:
        home = trees / (hashlib.sha256(described).hexdigest() if submodules else commit)
        if is_intact(home / "files"):
            (home / "seal").touch()
            note_use(home)
            return (home / "files").resolve()
        discard(home)
        _evict(trees)
        draft = trees / "draft"
        try:
            for path, source, pinned in grafts:
                _write(source, _entries(source, pinned), draft / "files" / path, draft / "wanted")
            (draft / "seal").write_bytes(_seal_of(draft / "files"))
            draft.rename(home)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        note_use(home, grew=True)  # without the lock, so that other trees can be dropped
    return (home / "files").resolve()


def is_intact(root: Path) -> bool:
    """A file that went missing from an unpacked commit would be pruned from the cluster."""
    with suppress(OSError):
        return root.with_name("seal").read_bytes() == _seal_of(root)
    return False


def are_intact(root: Path, paths: Iterable[Path]) -> bool:
    """As `is_intact`, but quick while none of these has changed since the seal was last checked."""
    with suppress(OSError):
        checked = root.with_name("seal").stat().st_mtime_ns
        nearest = (next(p for p in (path, *path.parents) if os.path.lexists(p)) for path in paths)
        if all(os.lstat(path).st_ctime_ns < checked for path in nearest):
            return True
    return is_intact(root)


def _seal_of(root: Path) -> bytes:
    digest = hashlib.sha256()
    pending = [str(root)]
    skip = len(pending[0])
    while pending:
        for entry in sorted(os.scandir(pending.pop()), key=lambda entry: entry.name):
            digest.update(os.fsencode(entry.path[skip:]))
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            else:
                status = entry.stat(follow_symlinks=False)
                digest.update(b"\0%d %d\0" % (status.st_size, status.st_ctime_ns))
    return digest.hexdigest().encode()


def _evict(trees: Path) -> None:
    def last_used(home: Path) -> float:
        return (home / "seal").stat().st_mtime if (home / "seal").exists() else 0.0

    discard(trees / "draft")
    shutil.rmtree(trees / "trash", ignore_errors=True)
    homes = sorted((home for home in trees.iterdir() if home.is_dir()), key=last_used, reverse=True)
    for rank, home in enumerate(homes, 2):  # the new tree takes the first place
        recent = time.time() - last_used(home) < RECENT_SECONDS
        if rank > (KEPT_WHILE_RECENT if recent else KEPT):
            discard(home)


class BadCommit(SourceError):
    """The commit itself is at fault, so fetching it again would not help."""


def _entries(repository: Path, commit: str) -> list[_Entry]:
    entries: list[_Entry] = []
    size, rest = 0, b""
    with git.started(repository, ["ls-tree", "-r", "-z", "-l", "--full-tree", commit]) as process:
        assert process.stdout and process.stderr
        while chunk := process.stdout.read(1 << 16):
            *records, rest = (rest + chunk).split(b"\0")
            for record in records:
                details, _, path = record.partition(b"\t")
                mode, _, sha, length = details.split()
                size += int(length) if length.isdigit() else 0
                if {b"", b".", b"..", b".git"} & set(path.lower().split(b"/")):
                    raise BadCommit(f"commit {commit[:7]} holds a path that Git forbids: {path!r}")
                entries.append(_Entry(mode, sha, os.fsdecode(path)))
            if len(entries) > MAX_FILES or size > MAX_BYTES:
                limit = f"{MAX_FILES:,} files or {MAX_BYTES >> 30} GiB"
                raise BadCommit(f"commit {commit[:7]} holds more than the limit of {limit}")
        errors = process.stderr.read()
    if process.returncode:
        raise git.GitFailed(process.returncode, errors)
    return entries


def _write(repository: Path, entries: list[_Entry], root: Path, scratch: Path) -> None:
    # Every folder is made first and no file is overwritten, so no write can go through a link.
    folders = {e.path if e.mode == _SUBMODULE else os.path.dirname(e.path) for e in entries}
    for folder in sorted(folders | {""}):
        os.makedirs(f"{root}/{folder}", exist_ok=True)
    blobs = [entry for entry in entries if entry.mode != _SUBMODULE]
    with open(scratch, "w+b") as wanted:
        os.unlink(wanted.name)
        wanted.write(b"".join(entry.sha + b"\n" for entry in blobs))
        wanted.seek(0)
        with git.started(repository, ["cat-file", "--batch"], stdin=wanted) as process:
            assert process.stdout
            for entry in blobs:
                try:
                    _write_blob(process.stdout, entry, f"{root}/{entry.path}")
                except FileExistsError:
                    raise BadCommit(f"two files of the commit are named {entry.path!r}") from None


def _write_blob(stream: IO[bytes], entry: _Entry, target: str) -> None:
    damaged = SourceError(f"the repository is damaged: Git cannot read {entry.path!r}")
    header = stream.readline().split()
    if header[1:2] != [b"blob"]:
        raise damaged
    left = int(header[2])
    # git does not check what it reads against its name.
    digest = hashlib.new("sha1" if len(entry.sha) == 40 else "sha256", usedforsecurity=False)
    digest.update(b"blob %d\0" % left)
    if entry.mode == _LINK:
        destination = stream.read(left)
        digest.update(destination)
        os.symlink(destination.replace(b"\0", b"") or b"?", target)
    else:
        mode = 0o700 if entry.mode == _EXECUTABLE else 0o600
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            while left and (chunk := stream.read(min(left, 1 << 20))):
                digest.update(chunk)
                left -= file.write(chunk)
    if stream.read(1) != b"\n" or digest.hexdigest().encode() != entry.sha:
        raise damaged
