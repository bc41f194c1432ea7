"""Which jsonnet files a project builds, and where their imports are looked for."""

from __future__ import annotations

import os
from itertools import chain
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.builders.plain import meant_as_manifest
from core.build.layout import ENVIRONMENT_FOLDERS, Layout, ask_which
from core.build.walk import Matches, shown
from core.config.values import DEFAULT_GLOB
from core.model.errors import Ambiguous, InputError, Problem
from core.model.text import some_of

_SUFFIXES = (".jsonnet", ".libsonnet")


def libraries_of(request: BuildRequest, entry: Path) -> list[Path]:
    """In the order of search: the config's, then those of the nearest jsonnet-bundler project."""
    snapshot = request.snapshot
    folders = [snapshot.folder / name for name in reversed(request.project.jsonnet.libs)]
    for parent in (each for each in entry.parents if each.is_relative_to(snapshot.root)):
        request.files.touch(marker := parent / "jsonnetfile.json")  # one may be added later
        if os.path.isfile(marker):
            folders += [parent / "lib", parent / "vendor"]
            break
    return [Path(os.path.normpath(folder)) for folder in folders]


def choose_programs(
    request: BuildRequest, matches: Matches, layout: Layout
) -> tuple[list[Path], list[Path]]:
    """Those that a glob names, or all of them if the project has nothing else."""
    snapshot, globs = request.snapshot, request.project.paths
    programs = [path for path in matches.passed if path.suffix == ".jsonnet"]
    libraries = {lib for path in programs for lib in libraries_of(request, path)}
    libraries -= {snapshot.folder, *snapshot.folder.parents}
    loose = [path for path in layout.loose if path.suffix not in _SUFFIXES]

    def is_own(path: Path) -> bool:
        return libraries.isdisjoint(path.parents)

    def is_named(path: Path) -> bool:
        naming = [globs[i] for i in matches.files.get(path, ()) if "jsonnet" in _last(globs[i])]
        return any(is_own(path) or "*" not in glob for glob in naming)

    found = sorted(p for p in programs if globs == (DEFAULT_GLOB,) or p in matches.files)
    if named := [path for path in found if is_named(path) and path in layout.loose]:
        return named, loose
    own = [path for path in found if is_own(path)]
    if not own:
        return [], layout.loose
    manifests = (path for path in loose if is_own(path) and _is_manifest(request, path))
    if other := next(chain(layout.kustomizations, layout.charts, manifests), None):
        if globs != (DEFAULT_GLOB,):
            return [], layout.loose
        # To pass over either would prune all that it has made.
        message = (
            f"is the jsonnet meant ({some_of([shown(snapshot, path) for path in own])}), or "
            f"{shown(snapshot, other)}, or both? Say which with a glob in the config's `paths`, "
            'such as "**/*.jsonnet", "**/*.yaml" or "**/*.{jsonnet,yaml}"'
        )
        raise Ambiguous([Problem(message)])
    rivals = {path.parent for path in own if path.parent.parent.name in ENVIRONMENT_FOLDERS}
    if len(rivals) > 1:
        raise ask_which(snapshot, "environment", list(rivals))
    return own, []


def _last(glob: str) -> str:
    return glob.rpartition("/")[2]


def _is_manifest(request: BuildRequest, path: Path) -> bool:
    try:
        documents = request.files.documents(path, shown(request.snapshot, path))
    except InputError:  # which the build of that file will report
        return True
    return any(meant_as_manifest(document.value, path.name) for document in documents)
