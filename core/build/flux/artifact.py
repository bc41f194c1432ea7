"""An ArtifactGenerator's artifact, as links to the files that it copies."""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable
from core.build.declared.locations import file_in, path_in_repository, snapshot_at
from core.build.flux.source_ignore import SourceIgnore
from core.config.globs import Glob
from core.projects.values import Copy, KustomizationSource


@contextmanager
def artifact_of(request: BuildRequest, declared_source: KustomizationSource) -> Iterator[Path]:
    links: dict[str, Path] = {}
    for copy in declared_source.copies:
        if copy.location != declared_source.home:
            raise Unusable("an artifact that is made from several repositories is not supported")
        if not (copied := dict(_copied(request, declared_source, copy))):
            raise Unusable(f'the artifact copies "{copy.pattern}", which matches no file')
        links |= copied
    with tempfile.TemporaryDirectory(prefix="gitops-tui-") as scratch:
        top = Path(scratch).resolve()
        try:
            for name, file in links.items():
                (link := top / name).parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file)
        except (FileExistsError, NotADirectoryError):
            raise Unusable("the artifact has a file and a folder of one name") from None
        try:
            yield top
        finally:  # or their removal would count as an edit
            touched = request.files.touched
            for path in [path for path in touched if top.parent in (path, *path.parents)]:
                if path.is_relative_to(top) or path == top.parent:
                    del touched[path]


def _copied(
    request: BuildRequest, declared_source: KustomizationSource, copy: Copy
) -> Iterator[tuple[str, Path]]:
    """As with cp: a folder lands inside `to`, and a pattern's matches keep their subfolders."""
    snapshot = snapshot_at(request, declared_source, copy.location, "")
    pattern, to = path_in_repository(copy.pattern), path_in_repository(copy.to)
    is_ignored = SourceIgnore(snapshot.root, copy.ignore, request.files)
    wild = re.search(r"[*?\[{]", pattern)
    start = pattern[: wild.start()].rpartition("/")[0] if wild else pattern
    top = file_in(request, snapshot, start) if start else snapshot.root
    try:
        glob = Glob(pattern) if wild else None
        excluded = [Glob(each if "/" in each else f"**/{each}") for each in copy.exclude]
    except ValueError as error:
        raise Unusable(f"a pattern of the artifact is malformed: {error}") from None
    if os.path.isfile(top):
        if not is_ignored(top):
            yield posixpath.join(to, top.name) if copy.to.endswith("/") or not to else to, top
        return
    if not wild:
        to = posixpath.join(to, posixpath.basename(start))
    elif not pattern.endswith("/**"):
        start = ""  # only a trailing /** drops the folders before it
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        request.files.touch_folder(Path(parent))
        for file in (Path(parent, name) for name in names):
            path, below = (os.path.relpath(file, snapshot.root / base) for base in ("", start))
            if file.is_symlink() or is_ignored(file) or (glob and not glob.matches(path)):
                continue
            if not any(each.matches(path) or each.matches(below) for each in excluded):
                yield posixpath.join(to, below), file
