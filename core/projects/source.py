"""One project's way from Git or the disk to its objects. Every method may block."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from core.build.builders import BuildRequest
from core.build.builders.registry import LANGUAGES
from core.build.files import FileCache
from core.build.files_read import FilesRead, signature
from core.build.helm_release import ClusterView
from core.build.project import build_project, with_notices_of
from core.build.values import Build
from core.build.walk import kustomization_in
from core.config.values import DEFAULT_GLOB, Config, ProjectConfig, Ref, Selection
from core.model.errors import GitopsError, InputError, NoSuchFolder, Problem, SourceError
from core.model.structs import replace
from core.projects.identity import id_of_name, identity_of, label_of
from core.projects.places import Locator, Place
from core.projects.remote_bases import RemoteBases
from core.projects.sparse_checkout import refuse_sparse_checkout
from core.shared_reads import UNSHARED, SharedReads
from core.source import commits, trees
from core.source.checkout import Checkout
from core.source.local import LocalRepository, Status
from core.source.origin import descends_by_origin
from core.source.paths import was_moved
from core.source.removals import last_to_remove
from core.source.values import Commit, ProjectIdentity, Revision, Snapshot


class ReadyBuild(NamedTuple):
    """One that was made to see what the project declares."""

    snapshot: Snapshot
    build: Build
    files: FileCache

    def serves(self, snapshot: Snapshot) -> bool:
        then, read = self.snapshot, self.build.files_read
        is_same = (then.folder, then.confined) == (snapshot.folder, snapshot.confined)
        return is_same and read is not None and not read.were_edited()


class ProjectSource:
    def __init__(
        self,
        selection: Selection,
        config: Config,
        project: ProjectConfig,
        files: FileCache | None = None,
        take_ready: Callable[[], ReadyBuild | None] = lambda: None,
        locator: Locator | None = None,
    ) -> None:
        self._take_ready = take_ready
        self.label = label_of(selection, config, project)
        self.project = project
        self._release_name = selection.release_name
        self._locator = locator or Locator(selection, config)
        self._may_run_plugins = selection.allow_exec or config.named_by_user
        if project.command and selection.named_commands is not None:
            self._may_run_plugins = project.command in selection.named_commands
        self._is_confined = selection.confined
        self._has_config = config.file is not None
        self._files = files or FileCache(selection.trusted_hosts)
        self._building = threading.RLock()
        self._built: tuple[Snapshot, Build] | None = None
        self.bases = RemoteBases(lambda url: self._locator.base_repository(url, self.place))
        self._blames: dict[tuple[object, ...], dict[int, str]] = {}

    @cached_property
    def place(self) -> Place:
        if (found := self.project.found) and found.problem:
            raise InputError([Problem(found.problem)])
        return self._locator.place_of(self.project)

    @property
    def files_read(self) -> dict[Path, tuple[int, ...]]:
        """By the last build, each with its signature."""
        return self._files.touched

    @property
    def reads_web(self) -> bool:
        return self._files.reads_web

    @property
    def is_on_disk(self) -> bool:
        return self._folder is not None

    @property
    def _folder(self) -> Path | None:
        """The folder, when the project is read as it is on disk."""
        return None if self.project.ref else self.place.folder

    @property
    def has_chart(self) -> bool:
        """As far as the last build came."""
        read = tuple(self._files.touched)
        return bool(self.project.helm.chart) or any(path.name == "Chart.yaml" for path in read)

    def snapshot(
        self,
        revision: str | None = None,
        *,
        with_revision: bool = True,
        shared: SharedReads = UNSHARED,
    ) -> Snapshot:
        """Without `with_revision`, a folder on disk costs no call to git, and has no identity."""
        place, folder = self.place.sharing(shared), self._folder
        if revision or folder is None:
            checkout = self._checkout(Ref(revision) if revision else self.project.ref, shared)
            return place.snapshot_of(checkout, with_revision)
        if not os.path.isdir(folder):
            raise NoSuchFolder(f"project {self.label}: the folder {folder} does not exist")
        if not isinstance(place.repository, LocalRepository):
            return Snapshot(folder, "", Revision())
        refuse_sparse_checkout(place, self.project.paths)
        if not with_revision:
            top, confined = place.repository.folder, self._is_confined
            return Snapshot(top, place.path, Revision(), None, confined, is_work_tree=confined)
        status = place.repository.status()
        origin = place.repository.origin(status.revision.commit)
        clean = Snapshot(place.repository.folder, place.path, status.revision, origin)
        return self._flagged(clean, status)

    def build(
        self,
        snapshot: Snapshot,
        default_namespace: str | None = None,
        *,
        to_print: bool = False,
        cluster: ClusterView | None = None,
        shared: SharedReads = UNSHARED,
    ) -> Build:
        """A chart sees `cluster`, and `default_namespace` when the project has none.

        With `to_print`, an object that kustomize builds without an apiVersion is only a notice.
        """
        with self._building:
            ready, self._built = self._built, None
            if ready and ready[0] is snapshot:
                return ready[1]
            return self._build(snapshot, default_namespace, to_print, cluster, shared=shared)

    def trace(self, snapshot: Snapshot) -> None:
        """Fills `files_read` as a build would, but renders no chart."""
        with self._building:
            self._build(snapshot, only_reads=True)

    def forget(self) -> None:
        self._files.begin_build()
        self._files.drop_unused()

    def identity(self, snapshot: Snapshot, default_namespace: str) -> ProjectIdentity:
        if (found := self.project.found) and found.identity:
            return replace(identity_of(found.identity, "", snapshot, ""), name=self.label)
        if found and found.kind != "config" and self.project.paths != (DEFAULT_GLOB,):
            # Without its subfolders, it would prune what the whole folder, as SOURCE, has synced.
            snapshot = replace(snapshot, path=f"{snapshot.path}#files")
        name, formerly = self.project.name, tuple(map(id_of_name, self.project.formerly))
        identity = identity_of(name, self.label, snapshot, default_namespace, self._release_name)
        return replace(identity, formerly=formerly)

    def was_moved_from(self, snapshot: Snapshot, commit: str, path: str) -> bool:
        """Whether the folder is the one that was at `path` in that commit."""
        repository, now = self.place.repository, snapshot.revision.commit
        if repository is None or now is None:
            return False
        return was_moved(repository.folder, commit, now, path, snapshot.path)

    def may_have_chart(self, snapshot: Snapshot) -> bool:
        """Before it is built. A declared project takes no values from the command line."""
        project, folder = self.project, snapshot.folder
        if (
            project.declared_source
            or project.command
            or (project.paths == (DEFAULT_GLOB,) and kustomization_in(folder))
        ):
            return False
        return bool(project.helm.chart) or any(folder.rglob("Chart.yaml"))

    def use_recorded_values(self, files: tuple[str, ...]) -> bool:
        """Whether that changes the build."""
        helm = self.project.helm
        with self._building:
            self.project = replace(self.project, helm=replace(helm, recorded_values_files=files))
        return files != helm.recorded_values_files

    def descends_from(
        self, snapshot: Snapshot, ancestor_sha: str, shared: SharedReads = UNSHARED
    ) -> bool | None:
        """None outside Git, and when neither a shallow clone nor its origin can tell."""
        repository, commit = self.place.repository, snapshot.revision.commit
        if repository is None:
            return None
        if commit is None:
            return False
        asked = (repository.folder, commit, ancestor_sha)

        def descends() -> bool | None:
            answer = commits.descends_from(*asked)
            if answer is None and isinstance(repository, LocalRepository):
                return descends_by_origin(repository, commit, ancestor_sha)
            return answer

        return shared.read(("descends", *asked), descends)

    def commits_between(
        self, snapshot: Snapshot, old_sha: str, limit: int = 50
    ) -> tuple[Commit, ...]:
        repository, commit = self.place.repository, snapshot.revision.commit
        if repository is None or commit is None:
            return ()
        return commits.commits_between(repository.folder, old_sha, commit, limit)

    def commits(self, hashes: set[str]) -> dict[str, Commit]:
        repository = self.place.repository
        found = commits.described(repository.folder, hashes) if repository else ()
        return {commit.sha: commit for commit in found}

    def blame(self, snapshot: Snapshot, file: str, line: int) -> str | None:
        repository, commit = self.place.repository, snapshot.revision.commit
        if repository is None or commit is None:
            return None
        key = (commit, file, snapshot.is_commit or signature(snapshot.root / file))
        if (lines := self._blames.get(key)) is None:
            lines = commits.blame(repository.folder, commit if snapshot.is_commit else None, file)
            self._blames = {k: v for k, v in self._blames.items() if k[0] == commit} | {key: lines}
        return lines.get(line)

    def remover_of(self, snapshot: Snapshot, text: str, folders: Collection[str]) -> str | None:
        repository, commit = self.place.repository, snapshot.revision.commit
        if repository is None or commit is None:
            return None
        return last_to_remove(repository.folder, commit, text, folders, snapshot.revision.dirty)

    def _build(
        self,
        snapshot: Snapshot,
        namespace: str | None = None,
        to_print: bool = False,
        cluster: ClusterView | None = None,
        only_reads: bool = False,
        shared: SharedReads = UNSHARED,
    ) -> Build:
        on_disk = not snapshot.is_commit
        if (ready := self._take_ready()) and not to_print and ready.serves(snapshot):
            self._files = ready.files
            return with_notices_of(self.project, ready.build)
        files = self._files
        try:
            request = BuildRequest(
                snapshot,
                self.project,
                files,
                partial(self.bases.fetch, shared=shared),
                chart_namespace=self.project.default_namespace or namespace or "default",
                may_run_plugins=self._may_run_plugins,
                cluster=cluster,
                only_reads=only_reads,
                has_config=self._has_config,
                trust=self._locator.trust_of(self.place),
            )
            build, root = self._build_with_submodules(request, to_print)
            build = replace(build, remote_commits=self.bases.commits)
        finally:
            self.bases.end_build(current=on_disk or self._folder is None)
        given = tuple(Path(os.path.abspath(name)) for name in self.project.helm.given_values_files)
        read = FilesRead(root, dict(files.touched), files.reads_more, files.reads_web, given)
        if not on_disk and (read.were_edited() or not trees.are_intact(root, files.touched)):
            raise SourceError(f"the Git cache lost files of {snapshot.revision}; try again")
        files.drop_unused()
        if on_disk and self.project.paths == (DEFAULT_GLOB,):
            for glob in (language.glob for language in LANGUAGES.values()):
                if any(fnmatchcase(each.origin.file, glob) for each in build.manifests):
                    refuse_sparse_checkout(self.place, (f"**/{glob}",))
        return replace(build, files_read=read)

    def _checkout(self, ref: Ref | None, shared: SharedReads = UNSHARED) -> Checkout:
        checkout, path = self.place.sharing(shared).checkout(ref), self.place.path
        while path and checkout.add_submodules([checkout.root / path], self._locator.referred_to):
            pass  # the project's folder lies in a submodule, and maybe in one of that
        return checkout

    def _build_with_submodules(self, request: BuildRequest, to_print: bool) -> tuple[Build, Path]:
        """Builds again whenever it reached into a submodule, so only those needed are fetched."""
        snapshot, own = request.snapshot, []
        if snapshot.is_commit and os.path.isfile(snapshot.root / ".gitmodules"):
            own = [self._checkout(Ref(snapshot.revision.commit or "", "commit"))]

        def added_any() -> bool:
            touched, open_url = request.files.touched, self._locator.referred_to
            checkouts = (*own, *self.bases.checkouts)
            return any(each.add_submodules(touched, open_url) for each in checkouts)

        while True:
            if own:
                request = replace(request, snapshot=replace(snapshot, root=own[0].root))
            request.files.begin_build()
            try:
                build = build_project(request, to_print=to_print)
            except InputError:
                if added_any():
                    continue
                raise
            if not added_any():
                return build, request.snapshot.root

    def _flagged(self, clean: Snapshot, status: Status) -> Snapshot:
        """Marks a snapshot whose build could differ from that of its commit."""
        dirty = replace(clean, revision=replace(clean.revision, dirty=True))
        folder = clean.folder
        changed = [clean.root / name for name in status.changed]
        others = {*changed, *(clean.root / name for name in status.ignored)}
        if any(path.is_relative_to(folder) for path in changed) or others & {
            folder,
            *folder.parents,
        }:
            return dirty
        if not others:
            return clean
        # Only a build can tell whether it reads those files, so it is made now and kept.
        with self._building:
            try:
                build = self._build(clean, only_reads=True)
            except GitopsError:
                return dirty if changed else clean
            read = [path for path in self._files.touched if not os.path.isdir(path)]
            folders = {path.parent for path in read}
            differs = not others.isdisjoint(read) or any(
                not others.isdisjoint((parent, *parent.parents)) for parent in folders
            )
            whole = self._files.whole_trees
            differs = differs or any(not whole.isdisjoint(path.parents) for path in changed)
            snapshot = dirty if differs else clean
            if build.still_holds is None:  # a chart is yet to be rendered
                self._built = snapshot, build
            return snapshot
