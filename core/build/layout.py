"""Sorts the files that globs match into kustomizations, charts and loose manifests."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from core.build.files import FileCache
from core.build.walk import Matches, inside, is_kustomization, kustomization_in, shown
from core.model.errors import Ambiguous, InputError, Problem
from core.model.keys import Json
from core.model.text import some_of
from core.source.values import Snapshot

ENVIRONMENT_FOLDERS = {"overlays", "envs", "environments", "clusters"}
_ENVIRONMENT_NAME = re.compile(
    r"(?:.+[-_.])?(dev(?:elop(?:ment)?)?|test(?:ing)?|qa|uat|sandbox|stag(?:e|ing)|stg|canary"
    r"|pre-?prod(?:uction)?|prod(?:uction)?|prd)(?:[-_.].+|\d+)?",
    re.IGNORECASE,
)


class Layout(Struct):
    kustomizations: list[Path] = field(default_factory=list)
    charts: list[Path] = field(default_factory=list)
    loose: list[Path] = field(default_factory=list)
    programs: dict[str, list[Path]] = field(default_factory=dict)  # by their builder's name
    swept_up: list[Path] = field(default_factory=list)  # kustomizations with no glob of their own
    owned: list[Path] = field(default_factory=list)  # matched, but left to a kustomization
    # False when a chart is among the matches only because a wide glob swept it up.
    charts_named: bool = True


def lay_out(snapshot: Snapshot, matches: Matches, files: FileCache) -> Layout:
    """A kustomization or a chart counts when a glob matches its own file."""
    reader = KustomizationReader(snapshot, files)
    reached = {f.parent: by for f, by in matches.files.items() if is_kustomization(f.name)}
    charts = {f.parent: by for f, by in matches.files.items() if f.name == "Chart.yaml"}
    taken = reached.keys() | charts.keys()
    charts = {c: by for c, by in charts.items() if c not in reached and taken.isdisjoint(c.parents)}
    reached = {k: by for k, by in reached.items() if charts.keys().isdisjoint(k.parents)}

    layout = Layout(_outermost(snapshot, list(reached), reader), list(charts))
    _sort_files(snapshot, matches, set(reached), layout, reader)

    reach = Counter(glob for top in layout.kustomizations for glob in reached[top])
    reach.update(glob for by in charts.values() for glob in by)
    layout.swept_up = [k for k in layout.kustomizations if all(reach[g] > 1 for g in reached[k])]
    _refuse_alternatives(snapshot, layout.swept_up, reader)
    reach.update(glob for path in layout.loose for glob in matches.files[path])
    layout.charts_named = all(any(reach[glob] == 1 for glob in by) for by in charts.values())
    return layout


def _outermost(snapshot: Snapshot, folders: list[Path], reader: KustomizationReader) -> list[Path]:
    """Those that are neither a component nor a base of another."""
    whole = [folder for folder in folders if not reader.is_component(folder)]
    if folders and not whole:
        names = some_of([shown(snapshot, folder) for folder in folders])
        raise InputError([Problem(f"only components were found ({names}); name an overlay")])
    used = set().union(*map(reader.bases, folders))
    real = {folder: os.path.realpath(folder) for folder in whole}
    # One that is its own base is part of a cycle, which its build will name.
    return [k for k in whole if real[k] not in used or real[k] in reader.bases(k)]


def _sort_files(
    snapshot: Snapshot,
    matches: Matches,
    reached: set[Path],
    layout: Layout,
    reader: KustomizationReader,
) -> None:
    bases = set().union(*map(reader.bases, reached))
    marked = matches.kustomizations | matches.charts
    for parent, paths in groupby(matches.files, lambda path: path.parent):
        above = [folder for folder in (parent, *parent.parents) if folder in marked]
        if any(folder in layout.charts for folder in above):
            continue
        if any(folder in reached or os.path.realpath(folder) in bases for folder in above):
            layout.owned += paths
            continue
        for path in paths:
            if owner := next(filter(None, (reader.owner(path, folder) for folder in above)), None):
                file = shown(snapshot, owner)
                message = f"not a manifest but a part of {file}; name that file in `paths`"
                matches.problems.append(Problem(message, shown(snapshot, path)))
            else:
                layout.loose.append(path)


def environments_among(folders: Iterable[Path], top: Path) -> list[Path]:
    """The folders below `top` that stand for different environments, such as staging and prod."""
    groups: dict[Path, list[Path]] = defaultdict(list)
    for folder in {above for each in folders for above in (each, *each.parents)}:
        if not folder.parent.is_relative_to(top):
            continue
        if folder.parent.name in ENVIRONMENT_FOLDERS:
            groups[folder.parent].append(folder)
        elif named := _ENVIRONMENT_NAME.fullmatch(folder.name):
            # dev-tools and prod-db are not alternatives, but shop-dev and shop-prod are.
            rest = folder.name[: named.start(1)] + folder.name[named.end(1) :]
            groups[folder.parent / f"*{rest}"].append(folder)
    return [folder for alike in groups.values() if len(alike) > 1 for folder in alike]


def ask_which(snapshot: Snapshot, what: str, folders: list[Path], why: str = "") -> InputError:
    names = some_of([os.path.relpath(folder, snapshot.folder) for folder in sorted(folders)], 12)
    advice = "Give its folder as SOURCE, or give each wanted one a glob of its own in `paths`"
    return Ambiguous([Problem(f"which {what} is meant? Found {names}{why}. {advice}")])


def _refuse_alternatives(snapshot: Snapshot, tops: list[Path], reader: KustomizationReader) -> None:
    """Overlays of one base are meant for different clusters more often than not."""
    traits = {}
    for top in tops:
        traits[top] = {base for base in reader.bases(top) if not reader.is_component(Path(base))}
        if top.parent.name in ENVIRONMENT_FOLDERS:
            traits[top].add(f"{top.parent}/*")
    counts = Counter(trait for found in traits.values() for trait in found)
    if rivals := [top for top, found in traits.items() if any(counts[t] > 1 for t in found)]:
        raise ask_which(snapshot, "overlay", rivals)


class KustomizationReader:
    """A glance at kustomizations. Their faults are left for the build to report."""

    def __init__(self, snapshot: Snapshot, files: FileCache, *, lenient: bool = False) -> None:
        self._lenient = lenient  # even of a file that does not parse
        self._snapshot = snapshot
        self._files = files
        self._fields: dict[Path, Json] = {}
        self._helpers: dict[Path, set[Path]] = {}

    def fields(self, folder: Path) -> Json:
        if folder not in self._fields:
            value = None
            file = kustomization_in(folder)
            if file and (not self._snapshot.confined or inside(self._snapshot, file)):
                with suppress(*[InputError] * self._lenient):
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

    def is_component(self, folder: Path) -> bool:
        return self.fields(folder).get("kind") == "Component"

    def owner(self, path: Path, folder: Path) -> Path | None:
        """The file in `folder` for which `path` is a template, a patch or the like."""
        if path.is_relative_to(folder / "templates") and (folder / "Chart.yaml").exists():
            return folder / "Chart.yaml"
        return kustomization_in(folder) if path in self._helper_files(folder) else None

    def _helper_files(self, folder: Path) -> set[Path]:
        """Every file that it names other than as a resource."""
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
