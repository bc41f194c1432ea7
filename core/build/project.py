"""Builds one project: a kustomization, a chart, plain manifests, or a mix of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from core.build.checks import MAX_PROBLEMS, NO_VERSION, is_local_config, problems_of
from core.build.files import FileCache
from core.build.layout import Layout, ask_which, lay_out
from core.build.plain import build_plain
from core.build.walk import (
    SUBMODULE_MESSAGE,
    find_matches,
    is_kustomization,
    kustomization_in,
    missing_submodules,
    shown,
)
from core.config.globs import Glob
from core.model.build import Build, Manifest, Origin
from core.model.config import DEFAULT_GLOB, HelmOptions, ProjectConfig
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.model.source import Snapshot
from core.model.text import counted, some_of


@dataclass(frozen=True)
class ProjectBuilder:
    snapshot: Snapshot
    project: ProjectConfig
    files: FileCache
    fetch_remote: Callable[[str, str | None], Path]
    chart_namespace: str = "default"
    may_run_plugins: bool = False
    to_print: bool = False

    def build(self) -> Build:
        """Raises InputError with every fault, and never returns a part of the objects."""
        problems: list[Problem] = []
        notices: list[str] = []
        layout = self._layout(problems, notices)
        parts = [build_plain(self.snapshot, layout.loose, self.files, problems)]
        alone = len(layout.charts) == 1 and not layout.kustomizations and not parts[0].manifests
        if not layout.charts_named and not alone:
            others = {path.parent for path in layout.loose} if parts[0].manifests else set()
            folders = [*layout.charts, *layout.kustomizations, *others]
            raise ask_which(self.snapshot, "chart or folder", folders)
        for folder in (*layout.kustomizations, *layout.charts):
            try:
                parts.append(
                    self._chart(folder) if folder in layout.charts else self._overlay(folder)
                )
            except InputError as error:
                problems += [*error.problems, *self._submodule_hints(error)]
        notices += self._remarks(layout)
        build = _without_local_config(_joined(parts, notices))
        faults = list(islice(problems_of(build, self.project.default_namespace), MAX_PROBLEMS + 1))
        plain_files = {manifest.origin.file for manifest in parts[0].manifests}
        # kustomize prints such objects, and `build` is to give what it gives.
        if self.to_print and all(
            f.message == NO_VERSION and f.file not in plain_files for f in faults
        ):
            build = replace(build, notices=(*build.notices, *map(str, faults)))
        else:
            problems += faults
        if len(problems) > MAX_PROBLEMS:
            problems[MAX_PROBLEMS:] = [Problem("and more faults, which are not listed")]
        if problems:
            raise InputError(problems)
        return build

    def _layout(self, problems: list[Problem], notices: list[str]) -> Layout:
        folder = self.snapshot.folder
        self.files.touch_folder(folder)
        if self.project.paths == (DEFAULT_GLOB,):
            if kustomization_in(folder):
                return Layout(kustomizations=[folder])
            if (folder / "Chart.yaml").exists():
                return Layout(charts=[folder])
        matches = find_matches(self.snapshot, [Glob(p) for p in self.project.paths], self.files)
        layout = lay_out(self.snapshot, matches, self.files)
        problems += matches.problems
        used = set().union(*matches.files.values())
        for index, glob in enumerate(self.project.paths):
            if index not in used:
                notices.append(f'no file matches the glob "{glob}"{_why_no_match(folder, glob)}')
        if layout.kustomizations:
            names = some_of([shown(self.snapshot, top) for top in layout.kustomizations], 10)
            notices.append(f"built with kustomize: {names}")
        return layout

    def _overlay(self, folder: Path) -> Build:
        if self.project.builder == "builtin":
            from core.build.kustomize import build_kustomization

            return build_kustomization(self.snapshot, folder, self.files, self.fetch_remote)
        if not self.may_run_plugins:
            message = (
                "the repository's config asks for `builder: kustomize`, which can run programs "
                "from the repository; pass --allow-exec to allow that"
            )
            raise InputError([Problem(message)])
        from core.build.rendered import build_with_binary

        return build_with_binary(self.snapshot, folder, self.files)

    def _chart(self, folder: Path) -> Build:
        from core.build.rendered import build_chart

        return build_chart(
            self.snapshot, folder, self.project.helm, self.chart_namespace, self.files
        )

    def _submodule_hints(self, error: InputError) -> list[Problem]:
        missing = sorted(missing_submodules(self.snapshot))
        named = [folder for folder in missing if folder.name in str(error)]
        return [Problem(SUBMODULE_MESSAGE, shown(self.snapshot, folder)) for folder in named]

    def _remarks(self, layout: Layout) -> list[str]:
        remarks = []
        unused = [
            shown(self.snapshot, path)
            for path in layout.owned
            if path not in self.files.touched and not is_kustomization(path.name)
        ]
        if unused:
            amount = counted(len(unused), "file")
            remarks.append(f"skipped {amount} that no kustomization lists: {some_of(unused, 10)}")
        if self.project.helm != HelmOptions() and not layout.charts:
            remarks.append("the config's `helm` settings have no effect: no chart was found")
        return remarks


def _why_no_match(folder: Path, glob: str) -> str:
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    if any(part.startswith(".") for part in parts[:-1]):
        return "; folders whose name begins with a dot are never read"
    if len(glob) < 200 and folder.joinpath(*parts).is_dir():
        return f'; for the files in that folder, write "{"/".join(parts)}/{DEFAULT_GLOB}"'
    return ""


def _joined(parts: list[Build], notices: list[str]) -> Build:
    makers = {manifest: part for part in parts for manifest in part.manifests}

    def locate(manifest: Manifest, path: FieldPath) -> Origin:
        return makers[manifest].locate(manifest, path) if manifest in makers else manifest.origin

    inventories = [part.legacy_inventory for part in parts if part.legacy_inventory]
    if len(inventories) > 1:
        second = inventories[1].origin
        message = f"a project has one inventory, and {inventories[0].origin} asks for one already"
        raise InputError([Problem(message, second.file, second.line)])
    manifests = (*(manifest for manifest in makers if manifest not in inventories), *inventories)
    notices = [*notices, *(notice for part in parts for notice in part.notices)]
    return Build(manifests, locate, tuple(dict.fromkeys(notices)), next(iter(inventories), None))


def _without_local_config(build: Build) -> Build:
    local = dict.fromkeys(m for m in build.manifests if is_local_config(m.body))
    if not local:
        return build
    places = some_of([str(manifest.origin) for manifest in local])
    notice = f"left out {counted(len(local), 'object')} marked as local-config: {places}"
    kept = tuple(manifest for manifest in build.manifests if manifest not in local)
    return replace(build, manifests=kept, notices=(*build.notices, notice))
