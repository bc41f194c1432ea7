"""Sorts the files that globs match into kustomizations, charts and loose manifests."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.build.files import FileCache
from core.build.walk import KUSTOMIZATION_NAMES, Matches, inside, kustomization_in, shown
from core.model.errors import InputError, Problem
from core.model.keys import Json
from core.model.source import Snapshot
from core.model.text import some_of

_ENVIRONMENT_FOLDERS = {"overlays", "envs", "environments", "clusters"}


@dataclass
class Layout:
    kustomizations: list[Path] = field(default_factory=list)
    charts: list[Path] = field(default_factory=list)
    loose: list[Path] = field(default_factory=list)
    owned: list[Path] = field(default_factory=list)  # matched, but left to a kustomization
    # False when a chart is among the matches only because a wide glob swept it up.
    charts_named: bool = True


def lay_out(snapshot: Snapshot, matches: Matches, files: FileCache) -> Layout:
    reader = _Reader(snapshot, files)
    reached = {
        path.parent: globs
        for path, globs in matches.files.items()
        if path.name in KUSTOMIZATION_NAMES
    }
    charts = {
        c: matches.files[c / "Chart.yaml"]
        for c in matches.charts
        if c / "Chart.yaml" in matches.files
    }
    charts = {
        c: globs
        for c, globs in charts.items()
        if not any(p in charts or p in reached for p in c.parents) and c not in reached
    }
    reached = {k: globs for k, globs in reached.items() if charts.keys().isdisjoint(k.parents)}
    layout = Layout(charts=sorted(charts))
    owners: dict[Path, list[Path]] = {}
    loose_globs: set[int] = set()
    for path, globs in matches.files.items():
        if path.parent not in owners:
            owners[path.parent] = [
                p for p in path.parents if p in matches.kustomizations or p in charts
            ]
        above = owners[path.parent]
        if any(folder in reached for folder in above):
            layout.owned.append(path)
        elif not any(folder in charts for folder in above):
            if user := next((k for k in above if path in reader.helper_files(k)), None):
                file = shown(snapshot, kustomization_in(user) or user)
                message = f"not a manifest but a part of {file}; name that file in `paths`"
                matches.problems.append(Problem(message, shown(snapshot, path)))
            else:
                layout.loose.append(path)
                loose_globs |= globs

    bases = {folder: reader.bases(folder) for folder in reached}
    real = {folder: os.path.realpath(folder) for folder in reached}
    used = set().union(*(found - {real[folder]} for folder, found in bases.items()))
    whole = [folder for folder in reached if reader.fields(folder).get("kind") != "Component"]
    # One that is its own base is part of a cycle, which the build will name.
    tops = [k for k in whole if real[k] not in used or real[k] in bases[k]]
    if reached and not whole:
        names = some_of([shown(snapshot, folder) for folder in reached])
        raise InputError([Problem(f"only components were found ({names}); name an overlay")])
    reach = Counter(
        glob for globs in (*map(reached.__getitem__, tops), *charts.values()) for glob in globs
    )
    vague = [top for top in tops if all(reach[glob] > 1 for glob in reached[top])]
    _refuse_alternatives(snapshot, {top: bases[top] for top in vague}, reader)
    layout.kustomizations = tops
    layout.charts_named = all(
        any(reach[glob] == 1 and glob not in loose_globs for glob in globs)
        for globs in charts.values()
    )
    return layout


def ask_which(snapshot: Snapshot, what: str, folders: list[Path]) -> InputError:
    names = some_of([os.path.relpath(folder, snapshot.folder) for folder in sorted(folders)], 12)
    advice = "Give its folder as SOURCE, or give each wanted one a glob of its own in `paths`"
    return InputError([Problem(f"which {what} is meant? Found {names}. {advice}")])


def _refuse_alternatives(snapshot: Snapshot, tops: dict[Path, set[str]], reader: _Reader) -> None:
    """Overlays of one base are meant for different clusters more often than not."""
    traits = {}
    for top, bases in tops.items():
        traits[top] = {b for b in bases if reader.fields(Path(b)).get("kind") != "Component"}
        if top.parent.name in _ENVIRONMENT_FOLDERS:
            traits[top].add(f"{top.parent}/*")
    counts = Counter(trait for found in traits.values() for trait in found)
    if rivals := [top for top, found in traits.items() if any(counts[t] > 1 for t in found)]:
        raise ask_which(snapshot, "overlay", rivals)


class _Reader:
    """A glance at kustomizations. Their faults are left for the build to report."""

    def __init__(self, snapshot: Snapshot, files: FileCache) -> None:
        self._snapshot = snapshot
        self._files = files
        self._fields: dict[Path, Json] = {}
        self._helpers: dict[Path, set[Path]] = {}

    def fields(self, folder: Path) -> Json:
        if folder not in self._fields:
            value = None
            file = kustomization_in(folder)
            if file and (not self._snapshot.confined or inside(self._snapshot, file)):
                documents = self._files.documents(file, shown(self._snapshot, file))
                value = documents[0].value if documents else None
            self._fields[folder] = value if isinstance(value, dict) else {}
        return self._fields[folder]

    def bases(self, top: Path) -> set[str]:
        """Every folder and remote that `top` builds on, at any depth."""
        found: set[str] = set()
        pending = [top]
        while pending:
            folder = pending.pop()
            keys = ("resources", "bases", "components", "generators", "transformers", "validators")
            for name in _strings([self.fields(folder).get(key) for key in keys]):
                if os.path.isdir(folder / name):
                    if (real := os.path.realpath(folder / name)) not in found:
                        found.add(real)
                        pending.append(Path(real))
                elif "//" in name or "?ref=" in name:
                    found.add(name.partition("?")[0])
        return found

    def helper_files(self, folder: Path) -> set[Path]:
        """Patches and the like: every file that it names other than as a resource."""
        if folder not in self._helpers:
            others = [v for k, v in self.fields(folder).items() if k not in ("resources", "bases")]
            names = (name.rpartition("=")[2] for name in _strings(others))
            self._helpers[folder] = {Path(os.path.normpath(folder / name)) for name in names}
        return self._helpers[folder]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
