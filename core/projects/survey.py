"""Builds projects to learn what they declare, and knows when that may have changed."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from core.build.files import FileCache
from core.build.files_read import FilesRead, signature
from core.build.values import Build
from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import GitopsError, SourceError, as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.projects.candidates import mentions_declarations
from core.projects.cluster_objects import ClusterObjects, ReadCluster
from core.projects.places import Locator, Place
from core.projects.source import ProjectSource, ReadyBuild
from core.projects.values import AT_HAND, ApplicationSource
from core.shared_reads import SharedReads
from core.source.paths import changed_paths
from core.source.values import Snapshot

_AT_ONCE = 4  # helm and git run beside each other
_POLLS_BEFORE_RETRY = 4
_READY_SECONDS = 60.0


class Surveyed(Struct):
    build: Build | None = None  # of its objects, only the ConfigMaps and Secrets
    problem: str | None = None
    keys: frozenset[ObjectKey] = frozenset()
    read: set[Path] = field(default_factory=set)


class _Entry(Struct):
    surveyed: Surveyed
    read: FilesRead
    commit_key: object  # None for the files on disk
    is_provisional: bool = False  # it rests on a host that failed, or that nothing watches


class Survey:
    def __init__(
        self,
        selection: Selection,
        config: Config,
        cluster: ReadCluster | None,
        earlier: Survey | None = None,
    ) -> None:
        """What `earlier` has built is not built again while its files stay the same."""
        self._selection, self._config, self._earlier = selection, config, earlier
        self.locator = Locator(selection, config)
        self.shared = SharedReads()
        self.cluster = ClusterObjects(cluster)
        self.files = FileCache(selection.trusted_hosts)
        self._entries: dict[ProjectConfig, _Entry] = {}
        self._ready: dict[ProjectConfig, tuple[float, ReadyBuild]] = {}
        self._own_reads: dict[object, FilesRead] = {}  # of `files`, in each commit
        self._passed_over: dict[Path, tuple[int, ...]] = {}
        self._is_whole = True  # every project was built
        self._commits: dict[object, tuple[Place, Ref | None, Snapshot]] = {}
        self._snapshots: dict[ProjectConfig, tuple[Snapshot, object]] = {}  # of this look
        self.layout_path: str | None = None  # the folder that was searched for projects, if one was
        self._poll = min(project.poll_interval for project in config.projects)
        self._polled = self._made = time.monotonic()

    def snapshot(self, project: ProjectConfig) -> Snapshot:
        """A revision is resolved once, however many projects name it."""
        return self._located(project)[0]

    def _located(self, project: ProjectConfig) -> tuple[Snapshot, object]:
        if project not in self._snapshots:
            self._snapshots[project] = self._locate(project)
        return self._snapshots[project]

    def _locate(self, project: ProjectConfig) -> tuple[Snapshot, object]:
        place = self.locator.place_of(project)
        ref, selection = project.ref, self._selection
        if selection.keeps_refs and selection.ref and self.locator.is_of_source(place):
            ref = ref or Ref(selection.ref)
        if place.folder and not ref:
            return self._source_of(project).snapshot(with_revision=False, shared=self.shared), None
        key = (place.repository_key, ref)
        if key not in self._commits:
            top = replace(place, path="")
            self._commits[key] = top, ref, top.at(ref, with_origin=False)
        return replace(self._commits[key][2], path=place.path), key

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

    def folder(self, project: ProjectConfig) -> Path | None:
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
        if (folder := self.folder(project)) is None:
            return bool(declared_source and not declared_source.home.own)
        if not os.path.exists(folder / "Chart.yaml"):
            return False
        return not mentions_declarations(list(folder.glob("templates/**/*.*")))

    def _unbuilt(self, project: ProjectConfig) -> Surveyed:
        folder, self._is_whole = self.folder(project), False
        return Surveyed(read={folder / "Chart.yaml"} if folder else set())

    def _source_of(self, project: ProjectConfig, files: FileCache | None = None) -> ProjectSource:
        # A Config without projects spares a search for a label that nobody sees.
        config = replace(self._config, projects=())
        project = replace(project, expand=True)
        return ProjectSource(self._selection, config, project, files, locator=self.locator)

    def _build(self, project: ProjectConfig) -> Surveyed:
        return self._entry(project).surveyed

    def _entry(self, project: ProjectConfig) -> _Entry:
        entry = self._entries.get(project) or self._inherited(project) or self._built(project)
        self._entries[project] = entry
        return entry

    def _inherited(self, project: ProjectConfig) -> _Entry | None:
        earlier = self._earlier
        if earlier is None or (entry := earlier._entries.get(project)) is None:
            return None
        if entry.is_provisional or entry.surveyed.problem or entry.read.reads_more:
            return None
        with suppress(GitopsError):
            if (key := self._located(project)[1]) == entry.commit_key:
                changed = self._changes(key, earlier._commits[key][2]) if key else ()
                return None if _is_touched(entry, changed) else entry
        return None

    def _changes(self, key: object, old: Snapshot) -> Collection[str] | None:
        place, _, new = self._commits[key]
        commits = (old.revision.commit or "", new.revision.commit or "")
        assert place.repository
        compare = partial(changed_paths, place.repository.folder, *commits)
        return self.shared.read(("changed", *commits), compare) if len(set(commits)) > 1 else ()

    def _built(self, project: ProjectConfig) -> _Entry:
        files, key = FileCache(self._selection.trusted_hosts), None
        source, root = self._source_of(project, files), Path()
        try:
            snapshot, key = self._located(project)
            root = snapshot.root
            build = source.build(snapshot, shared=self.shared)
        except Exception as failure:  # not even a bug may hide the other projects
            error = as_failure(failure)
            surveyed = Surveyed(None, str(error), read=set(files.touched))
            is_provisional = isinstance(error, SourceError) or self._is_slow(project)
            read = FilesRead(root, files.touched, reads_more=True)
            return _Entry(surveyed, read, key, is_provisional or bool(source.bases))
        keys = frozenset(ObjectKey.of(each.body) for each in build.manifests)
        data = tuple(m for m in build.manifests if m.body["kind"] in ("ConfigMap", "Secret"))
        small = Build(
            data,
            declarations=build.declarations,
            secret_values=build.secret_values,
            reshaped_values=build.reshaped_values,
        )
        assert build.files_read
        read = build.files_read
        if key:
            _ = read.names  # while the commit is in the cache
        # Any other build may come out differently with a cluster, or at another time.
        if not (
            build.releases or build.still_holds or source.bases or read.reads_more or read.reads_web
        ):
            self._ready[_shape(project)] = time.monotonic(), ReadyBuild(snapshot, build, files)
        surveyed = Surveyed(small, keys=keys, read=set(files.touched))
        return _Entry(surveyed, read, key, bool(source.bases) or read.reads_web)

    def pass_over(self, file: Path) -> None:
        """No project reads this file, but an edit of it may make a new one."""
        self._passed_over.setdefault(file, signature(file))

    def finish(self) -> None:
        """Once all the projects are found."""
        self._snapshots = {}
        self.files.touched = self._passed_over | self.files.touched
        if self._earlier:
            self._ready, self._earlier = self._earlier._ready | self._ready, None
        for key, (_, _, snapshot) in self._commits.items():
            self._own_reads[key] = read = FilesRead(snapshot.root, self.files.touched)
            _ = read.names

    def take_ready(self, project: ProjectConfig) -> ReadyBuild | None:
        """Its build, for the plan that follows. It is given once."""
        if not (project.expand and project.default_namespace):
            return None
        made, ready = self._ready.pop(_shape(project), (0.0, None))
        return ready if time.monotonic() < made + _READY_SECONDS else None

    def catch_up(self, *, fresh: bool) -> bool:
        """Builds again what has changed. False if the projects may now be others.

        With `fresh`, a remote is asked even if its poll interval has not passed.
        """
        now, entries = time.monotonic(), self._entries
        for project, (made, _) in list(self._ready.items()):
            if now > made + _READY_SECONDS:
                self._ready.pop(project, None)
        is_old = now - self._made > _POLLS_BEFORE_RETRY * self._poll
        if is_old and any(each.is_provisional for each in entries.values()):
            return False
        if any(signature(path) != then for path, then in self.files.touched.items()):
            return False
        if is_due := fresh or now - self._polled >= self._poll:
            self._polled = now
            if not self.cluster.still_hold():
                return False
        self.shared, self._snapshots = SharedReads(), {}
        self.locator = Locator(self._selection, self._config)
        changes = self._follow_commits(asks_remotes=is_due)
        touched = [p for p, e in entries.items() if _is_touched(e, changes.get(e.commit_key, ()))]
        before = {project: entries.pop(project) for project in touched}
        if changes and not self._is_whole:
            return False
        if any(self._own_reads[key].are_among(paths) for key, paths in changes.items()):
            return False
        return all(self._declares_alike(then, self._entry(p)) for p, then in before.items())

    def _follow_commits(self, *, asks_remotes: bool) -> dict[object, Collection[str] | None]:
        changes: dict[object, Collection[str] | None] = {}
        for key, (place, ref, then) in list(self._commits.items()):
            with suppress(SourceError):  # each project reports that by itself
                is_asked = asks_remotes or place.folder
                if is_asked and place.repository and place.repository.resolve(ref) != then.revision:
                    self._commits[key] = place, ref, place.at(ref, with_origin=False)
                    changes[key] = None  # if Git fails to compare them, anything may have changed
                    changes[key] = self._changes(key, then)
        return changes

    def _declares_alike(self, old: _Entry, new: _Entry) -> bool:
        """Of a project that declares nothing, only Flux's objects ask what it holds."""
        then, now = old.surveyed, new.surveyed
        if not (then.build and now.build) or then.build.declarations or now.build.declarations:
            return False
        if self._read_in_layout(old) != self._read_in_layout(new):
            return False
        data = [[manifest.body for manifest in each.manifests] for each in (then.build, now.build)]
        if then.keys == now.keys and data[0] == data[1]:
            return True
        builds = filter(None, (each.surveyed.build for each in self._entries.values()))
        kinds = (m.body["kind"] for build in builds for m in build.declarations)
        return {"Kustomization", "HelmRelease"}.isdisjoint(kinds)

    def _read_in_layout(self, entry: _Entry) -> set[str]:
        """A folder that a declared project reads is no project by itself."""
        if self.layout_path is None:
            return set()
        names = (os.path.relpath(path, entry.read.root) for path in entry.surveyed.read)
        return {name for name in names if Path(name).is_relative_to(self.layout_path)}


def _is_touched(entry: _Entry, changed: Collection[str] | None) -> bool:
    """`changed` is empty while the commit is the same."""
    if entry.commit_key is None:
        return entry.read.were_edited()
    return changed != () and entry.read.are_among(changed)


def _shape(project: ProjectConfig) -> ProjectConfig:
    """Without what is filled in once all are built, and has no part in a build without charts."""
    source = project.declared_source
    if isinstance(source, ApplicationSource):
        is_limited = bool(source.settings.disabled_tools or source.settings.unread_options)
        source = replace(source, app_project=None, is_running=source.is_running and is_limited)
    return replace(
        project,
        name=None,
        context=None,
        contexts=(),
        depends_on=(),
        sync_windows=(),
        ignore_differences=(),
        expand=True,
        found=None,
        declared_source=source,
    )
