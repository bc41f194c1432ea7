"""The folders below SOURCE that could each be a project."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from core.build.builders.plain import meant_as_manifest
from core.build.builders.registry import LANGUAGES
from core.build.files import FileCache
from core.build.layout import ENVIRONMENT_FOLDERS, KustomizationReader
from core.build.other_tools import ToolProject, owns, tool_projects
from core.build.walk import find_matches, shown
from core.config.globs import Glob
from core.config.values import DEFAULT_GLOB
from core.model.errors import InputError
from core.projects.values import FoundAs
from core.source.values import Snapshot

_OWN_FILES = "*.{yaml,yml,json}"
_DECLARES = re.compile(rb"argoproj\.io/v1|\.fluxcd\.io/v")
_LOOKS_LIKE_AN_OBJECT = re.compile(rb'apiVersion"?:')
_VENDORED = {"node_modules", "vendor"}


class Candidate(Struct):
    kind: FoundAs
    folder: Path
    files: list[Path]  # whoever reads one of these builds on it
    paths: tuple[str, ...] = (DEFAULT_GLOB,)
    label: str = ""
    may_declare: bool = False  # a file in it speaks of Argo CD's or Flux's kinds
    is_flux_cluster: bool = False  # what `flux bootstrap` leaves
    tool: ToolProject | None = None


def find_candidates(
    snapshot: Snapshot,
    files: FileCache,
    top_name: str,
    pass_over: Callable[[Path], None] = lambda _: None,
) -> list[Candidate]:
    """Those most likely to declare the others come first.

    `pass_over` is told of each file that is no manifest, but that an edit could make one.
    """
    matches = find_matches(snapshot, [Glob(DEFAULT_GLOB)], files)
    top = snapshot.folder
    by_folder: dict[Path, list[Path]] = {}
    for path in matches.files:
        by_folder.setdefault(path.parent, []).append(path)
    clusters = {
        folder.parent
        for folder, paths in by_folder.items()
        if folder != top and folder / "gotk-sync.yaml" in paths
    }
    whole = matches.kustomizations | matches.charts | clusters
    reader = KustomizationReader(snapshot, files, lenient=True)
    bases = set().union(*map(reader.bases, matches.kustomizations))

    def is_free(folder: Path, takers: set[Path]) -> bool:
        parts = folder.relative_to(top).parts
        return _VENDORED.isdisjoint(parts) and takers.isdisjoint(folder.parents)

    found = []
    for folder in sorted(whole):
        if not is_free(folder, matches.charts | clusters):
            continue
        if folder in matches.kustomizations:
            if not (reader.is_component(folder) or os.path.realpath(folder) in bases):
                found.append(Candidate("overlay", folder, by_folder.get(folder, [])))
        elif folder in clusters:
            found.append(Candidate("manifests", folder, by_folder.get(folder, [])))
        elif folder.parent.name != "charts" or folder.parent.parent not in matches.kustomizations:
            found.append(Candidate("chart", folder, [folder / "Chart.yaml"]))
    for folder, paths in by_folder.items():
        loose = paths if folder not in whole and is_free(folder, whole) else []
        objects = [path for path in loose if _is_manifest(snapshot, files, path)]
        for path in set(loose).difference(objects):
            pass_over(path)
        if objects:
            found.append(Candidate("manifests", folder, objects, (_OWN_FILES,)))
    program_folders: set[Path] = set()
    for builder, language in LANGUAGES.items():
        programs = language.programs_in(matches)
        program_folders |= (folders := {path.parent for path in programs})
        for folder in sorted(folders - {each.folder for each in found}):
            if is_free(folder, whole) and "lib" not in folder.relative_to(top).parts:
                entries = [path for path in programs if path.parent == folder]
                found.append(Candidate(builder.name, folder, entries, (language.glob,)))
    found = _with_other_tools(found, tool_projects(snapshot, matches, files), top)
    _label(found, top, top_name)
    nested = {above for path in (*by_folder, *program_folders) for above in path.parents}
    for each in found:
        if each.kind == "manifests" and each.folder in program_folders:
            each.paths += tuple(language.glob for language in LANGUAGES.values())
        if each.folder not in nested:  # it is then the very project that it is as SOURCE
            each.paths = (DEFAULT_GLOB,)
        each.is_flux_cluster = each.folder in clusters
        below = each.folder / "templates" if each.kind == "chart" else each.folder
        each.may_declare = mentions_declarations(by_folder.get(below, []))
    return sorted(
        found, key=lambda c: (not c.is_flux_cluster, not c.may_declare, len(c.folder.parts))
    )


def _with_other_tools(
    found: list[Candidate], tools: list[ToolProject], top: Path
) -> list[Candidate]:
    """What such a tool reads is no project by itself. CUE reads no YAML that lies beside it."""

    def is_input(each: Candidate, tool: ToolProject) -> bool:
        is_beside = each.folder == tool.folder and each.kind == "manifests" and tool.tool != "cue"
        return is_beside or owns(tool, each.folder)

    kept = [each for each in found if not any(is_input(each, tool) for tool in tools)]
    taken = {each.folder for each in kept}
    return kept + [
        Candidate(tool.tool, tool.folder, [], tool=tool)
        for tool in tools
        if tool.folder not in taken and _VENDORED.isdisjoint(tool.folder.relative_to(top).parts)
    ]


def mentions_declarations(paths: list[Path]) -> bool:
    return any(_DECLARES.search(_start_of(path)) for path in paths)


def _start_of(path: Path) -> bytes:
    try:
        return FileCache().read_bytes(path, "")[: 1 << 20]
    except InputError:
        return b""


def _is_manifest(snapshot: Snapshot, files: FileCache, path: Path) -> bool:
    """A broken one counts, so that its project has a problem. Nothing is decrypted."""
    if path.name.startswith(".") or not _LOOKS_LIKE_AN_OBJECT.search(data := _start_of(path)):
        return False
    if re.search(rb"^apiVersion:", data, re.M) and re.search(rb"^metadata:", data, re.M):
        return not re.search(
            rb"^apiVersion: (?:skaffold|backstage\.io|k3d\.io|kpt\.dev)", data, re.M
        )
    try:
        documents = files.parse(data, shown(snapshot, path))
    except InputError:
        return False
    return any(meant_as_manifest(document.value, path.name) for document in documents)


def _label(found: list[Candidate], top: Path, top_name: str) -> None:
    """`shop/overlays/prod` is shop-prod, unless another folder would be too."""
    for each in found:
        parts = each.folder.relative_to(top).parts
        telling = [part for part in parts[:-1] if part not in ENVIRONMENT_FOLDERS]
        each.label = "-".join([*telling, *parts[-1:]]) or top_name
        each.label += f"-{each.tool.target}" if each.tool and each.tool.target else ""
    counts = Counter(each.label for each in found)
    for each in found:
        if counts[each.label] > 1 and each.folder != top:
            each.label = f"./{each.folder.relative_to(top).as_posix()}"
