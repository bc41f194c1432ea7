"""Builds projects to learn what they declare, and knows when that may have changed."""

from __future__ import annotations

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct, field

from core.build.files import FileCache, signature
from core.build.values import Build
from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import GitopsError, SourceError, as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.projects.candidates import mentions_declarations
from core.projects.cluster_objects import ClusterObjects, ReadCluster
from core.projects.places import Locator, Place
from core.projects.source import ProjectSource
from core.projects.values import AT_HAND, ApplicationSource
from core.shared_reads import SharedReads
from core.source.values import Snapshot

_AT_ONCE = 4  # helm and git run beside each other
_POLLS_BEFORE_RETRY = 4


class Surveyed(Struct):
    build: Build | None = None  # of its objects, only the ConfigMaps and Secrets
    problem: str | None = None
    keys: frozenset[ObjectKey] = frozenset()
    read: set[Path] = field(default_factory=set)


class Survey:
    def __init__(self, selection: Selection, config: Config, cluster: ReadCluster | None) -> None:
        self._selection, self._config = selection, config
        self.locator = Locator(selection, config)
        self.shared = SharedReads()
        self.cluster = ClusterObjects(cluster)
        self.files = FileCache(selection.trusted_hosts)
        self._signatures: dict[Path, tuple[int, ...]] = {}
        self._commits: dict[tuple[object, ...], tuple[Place, Ref | None, Snapshot]] = {}
        self._poll = min(project.poll_interval for project in config.projects)
        self._polled = self._made = time.monotonic()
        self._is_provisional = False  # it rests on a host that failed, or that nothing watches

    def snapshot(self, project: ProjectConfig) -> Snapshot:
        """A revision is resolved once, however many projects name it."""
        place = self.locator.place_of(project)
        ref, selection = project.ref, self._selection
        if selection.keeps_refs and selection.ref and self.locator.is_of_source(place):
            ref = ref or Ref(selection.ref)
        if place.folder and not ref:
            source = ProjectSource(self._selection, self._config, project)
            return source.snapshot(with_revision=False)
        key = (place.repository_key, ref)
        if key not in self._commits:
            top = replace(place, path="")
            self._commits[key] = top, ref, top.at(ref, with_origin=False)
        return replace(self._commits[key][2], path=place.path)

    def build_all(self, asked: list[tuple[ProjectConfig, bool]]) -> list[Surveyed]:
        """A project that is not wanted is left unbuilt if it is slow."""
        slow = [self._is_slow(project) for project, _ in asked]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            running = {
                index: pool.submit(self._build, project)
                for index, (project, wanted) in enumerate(asked)
                if wanted and slow[index]
            }
            done = [
                self._unbuilt(project) if is_slow else self._build(project)
                for (project, _), is_slow in zip(asked, slow, strict=True)
            ]
            return [running[n].result() if n in running else each for n, each in enumerate(done)]

    def _folder(self, project: ProjectConfig) -> Path | None:
        if project.declared_source and not project.declared_source.home.own:
            return None
        try:
            return self.snapshot(project).folder
        except GitopsError:
            return None

    def _is_slow(self, project: ProjectConfig) -> bool:
        declared_source = project.declared_source
        places = (
            declared_source.locations
            if isinstance(declared_source, ApplicationSource)
            else [AT_HAND]
        )
        if project.helm.chart or project.command or not all(at and at.own for at in places):
            return True
        if (folder := self._folder(project)) is None:
            return bool(declared_source and not declared_source.home.own)
        if not os.path.exists(folder / "Chart.yaml"):
            return False
        return not mentions_declarations(list(folder.glob("templates/**/*.*")))

    def _unbuilt(self, project: ProjectConfig) -> Surveyed:
        folder = self._folder(project)
        return Surveyed(read={folder / "Chart.yaml"} if folder else set())

    def _build(self, project: ProjectConfig) -> Surveyed:
        # A Config without projects spares a search for a label that nobody sees.
        config = replace(self._config, projects=())
        source = ProjectSource(self._selection, config, replace(project, expand=True))
        try:
            build = source.build(self.snapshot(project), shared=self.shared)
        except Exception as failure:  # not even a bug may hide the other projects
            error = as_failure(failure)
            self._is_provisional |= isinstance(error, SourceError) or self._is_slow(project)
            built = Surveyed(None, str(error))
        else:
            keys = frozenset(ObjectKey.of(each.body) for each in build.manifests)
            data = tuple(m for m in build.manifests if m.body["kind"] in ("ConfigMap", "Secret"))
            small = Build(
                data, lambda manifest, _: manifest.origin, declarations=build.declarations
            )
            built = Surveyed(replace(small, secret_values=build.secret_values), keys=keys)
        self._is_provisional |= source.has_remote_bases
        self._signatures |= source.files_read
        built.read = set(source.files_read)
        return built

    def still_holds(self, *, fresh: bool) -> bool:
        """With `fresh`, a remote is asked even if its poll interval has not passed."""
        now = time.monotonic()
        if self._is_provisional and now - self._made > _POLLS_BEFORE_RETRY * self._poll:
            return False
        seen = self._signatures | self.files.touched
        if any(signature(path) != then for path, then in seen.items()):
            return False
        if is_due := fresh or now - self._polled >= self._poll:
            self._polled = now
            if not self.cluster.still_hold():
                return False
        try:
            return all(
                place.repository.resolve(ref).commit == snapshot.revision.commit
                for place, ref, snapshot in self._commits.values()
                if place.repository and (is_due or place.folder)
            )
        except SourceError:  # each project reports that by itself
            return True
