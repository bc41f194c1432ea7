"""Which jsonnet files a project builds, and where their imports are looked for."""

from __future__ import annotations

import os
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.builders.plain import meant_as_manifest
from core.build.layout import ENVIRONMENT_FOLDERS, Layout, ask_which
from core.build.walk import Matches, shown
from core.config.values import DEFAULT_GLOB
from core.model.errors import InputError
from core.model.text import counted, some_of

_SUFFIXES = (".jsonnet", ".libsonnet")


def libraries_of(request: BuildRequest, entry: Path) -> list[Path]:
    """In the order of search: the config's, then those of the nearest jsonnet-bundler project."""
    snapshot = request.snapshot
    folders = [snapshot.folder / name for name in reversed(request.project.jsonnet.libs)]
    for parent in entry.parents:
        if parent.is_relative_to(snapshot.root) and os.path.isfile(parent / "jsonnetfile.json"):
            request.files.touch(parent / "jsonnetfile.json")
            folders += [parent / "lib", parent / "vendor"]
            break
    return [Path(os.path.normpath(folder)) for folder in folders]


def choose_jsonnet(
    request: BuildRequest, matches: Matches, layout: Layout, notices: list[str]
) -> None:
    """Puts in the layout the files that a glob names, or all of them if there is nothing else."""
    snapshot, globs = request.snapshot, request.project.paths
    libraries = {lib for path in matches.jsonnet for lib in libraries_of(request, path)}
    libraries -= {snapshot.folder, *snapshot.folder.parents}
    loose = [path for path in layout.loose if path.suffix not in _SUFFIXES]

    def is_own(path: Path) -> bool:
        return libraries.isdisjoint(path.parents)

    def is_named(path: Path) -> bool:
        naming = [globs[i] for i in matches.files.get(path, ()) if "jsonnet" in _last(globs[i])]
        return any(is_own(path) or "*" not in glob for glob in naming)

    found = sorted(p for p in matches.jsonnet if globs == (DEFAULT_GLOB,) or p in matches.files)
    if named := [path for path in found if is_named(path) and path in layout.loose]:
        layout.jsonnet, layout.loose = named, loose
        return
    own = [path for path in found if is_own(path)]
    if not own:
        return
    others = (path for path in loose if is_own(path))
    if layout.kustomizations or layout.charts or any(_is_manifest(request, p) for p in others):
        if left := [shown(snapshot, path) for path in own if path not in matches.files]:
            amount = counted(len(left), "jsonnet file")
            notices.append(f"skipped {amount} that no glob names: {some_of(left)}")
        return
    rivals = {path.parent for path in own if path.parent.parent.name in ENVIRONMENT_FOLDERS}
    if len(rivals) > 1:
        raise ask_which(snapshot, "environment", list(rivals))
    layout.jsonnet, layout.loose = own, []


def _last(glob: str) -> str:
    return glob.rpartition("/")[2]


def _is_manifest(request: BuildRequest, path: Path) -> bool:
    try:
        documents = request.files.documents(path, shown(request.snapshot, path))
    except InputError:  # which the build of that file will report
        return True
    return any(meant_as_manifest(document.value, path.name) for document in documents)
