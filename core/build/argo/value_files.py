"""An Application's `helm.valueFiles`, in the order in which Argo CD reads them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable
from core.build.declared.locations import file_in
from core.config.globs import Glob
from core.model.text import one_line
from core.source.values import Snapshot

Named = tuple[Snapshot, str]  # a path or a pattern, from the top of a repository

_WILD = re.compile(r"[*?\[]")


def value_files(request: BuildRequest, named: list[Named], *, optional: bool) -> list[Named]:
    """Each file is read once. One that is named outright keeps that place, whatever matches it."""
    outright = {snapshot.root / path for snapshot, path in named if not _WILD.search(path)}
    found: dict[Path, Named] = {}
    for snapshot, path in named:
        if not _WILD.search(path):
            if not optional or os.path.exists(file_in(request, snapshot, path)):
                found.setdefault(snapshot.root / path, (snapshot, path))
            continue
        matched = list(_matching(request, snapshot, path))
        if not (matched or optional):
            raise Unusable(f'no values file matches "{one_line(path, 200)}"')
        for each in matched:
            if snapshot.root / each not in outright:
                found.setdefault(snapshot.root / each, (snapshot, each))
    return list(found.values())


def _matching(request: BuildRequest, snapshot: Snapshot, pattern: str) -> Iterator[str]:
    """A folder's own files come before those of its subfolders."""
    try:
        glob = Glob(pattern)
    except ValueError as error:
        raise Unusable(f"a pattern of values files is malformed: {error}") from None
    start = re.split(r"[*?\[{]", pattern)[0].rpartition("/")[0]
    top = file_in(request, snapshot, start) if start else snapshot.root
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - {".git"})
        request.files.touch_folder(Path(parent))
        paths = (os.path.relpath(f"{parent}/{name}", snapshot.root) for name in sorted(names))
        yield from filter(glob.matches, paths)
