"""A chart's files, those in archives too."""

from __future__ import annotations

import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.yamlio.limits import MAX_FILE_BYTES


def files_below(folder: Path, part: str) -> Iterator[tuple[str, bytes]]:
    """Each file at or below `part`, with archives opened. What cannot be read, helm reports."""
    names, seen = [part], set()
    while names:
        path = folder / (name := names.pop())
        with suppress(OSError, tarfile.TarError, EOFError):
            if path.is_dir() and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                below = sorted(each for each in os.listdir(path) if not each.startswith("."))
                names += [f"{name}/{each}" for each in below]
            elif path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                data = path.read_bytes()
                yield from _unpacked(name, data) if name.endswith(".tgz") else [(name, data)]


def _unpacked(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    room = MAX_FILE_BYTES
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            if (room := room - member.size) < 0:
                return
            if member.isfile() and (file := archive.extractfile(member)):
                yield f"{name}/{member.name.partition('/')[2]}", file.read()
