"""An environment: what is built from some files of the copy, and can be built again."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.build.builders.plain import meant_as_manifest, objects_in
from core.build.files import FileCache
from core.build.generated import without_generated
from core.build.helm.lenient import read_map
from core.build.helm_hooks import never_runs
from core.build.helm_release import ClusterView
from core.build.values import Build, Manifest, Origin
from core.config.values import Config, ProjectConfig, Selection
from core.diff.sides import Version, versions_of
from core.edit.scratch import Scratch
from core.model.errors import GitopsError
from core.model.keys import Json, ObjectKey
from core.model.structs import Hidden, RedactedRepr, replace
from core.projects.argo.destinations import KubeContexts
from core.projects.declaration import identity_text
from core.projects.expansion import Expansion
from core.projects.loading import load_config
from core.secrets.redactor import Redactor

VALUES = ObjectKey("", "values", "", "file")  # a values file, taken as one object


class Built(RedactedRepr, Struct, frozen=True, eq=False, dict=True):
    build: Build
    read: frozenset[Path] = frozenset()  # files, without symbolic links
    version: Version | None = None  # None for a single file
    values_files: tuple[Path, ...] = ()
    charts: tuple[tuple[str | None, Path], ...] = ()
    values: Hidden[Json | None] = None

    @cached_property
    def manifests(self) -> dict[ObjectKey, Manifest]:
        found: dict[ObjectKey, Manifest] = {}
        for manifest in (*self.build.manifests, *self.build.declarations):
            key = ObjectKey.of(manifest.body)
            while key in found:  # hooks may share a generateName
                key = key._replace(name=f"{key.name}'")
            if not (manifest.release and never_runs(manifest.body)):
                found[key] = manifest
        return found

    @cached_property
    def bodies(self) -> dict[ObjectKey, Any]:
        """Without what differs from one render to the next."""
        if self.values is not None:
            return {VALUES: self.values}
        return {key: without_generated(m.body, m.generated) for key, m in self.manifests.items()}

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor.of(self.build)

    @property
    def folder(self) -> Path | None:
        return self.version.place.folder if self.version else None


def built_from(
    version: Version,
    files: FileCache | None = None,
    namespace: str | None = None,
    cluster: ClusterView | None = None,
) -> Built:
    source = version.source(files := files or FileCache(version.selection.trusted_hosts))
    build = source.build(source.snapshot(with_revision=False), namespace, cluster=cluster)
    values_files = tuple(path.resolve() for path in files.values_files)
    return Built(build, files_read(files), version, values_files, tuple(files.charts))


def files_read(files: FileCache) -> frozenset[Path]:
    return frozenset(Path(os.path.realpath(path)) for path in files.touched if os.path.isfile(path))


def built_from_file(file: Path, name: str) -> Built:
    """Manifests, or else Helm's values."""
    files = FileCache()
    values = read_map(files.plain_bytes(file, name), name)
    if not meant_as_manifest(values, file.name):
        build = Build(secret_values=frozenset(files.secret_values))
        return Built(build, frozenset([file]), values=values)
    manifests = tuple(
        Manifest(body, Origin(name, document.line_of(prefix)))
        for document in files.documents(file, name)
        for body, prefix in objects_in(document)
    )
    build = Build(manifests, secret_values=frozenset(files.secret_values))
    return Built(build, frozenset([file]))


class Declarer(Struct, frozen=True):
    """The project that holds a declared project's Application, HelmRelease or Kustomization."""

    built: Built
    key: ObjectKey  # of that object, or of the ApplicationSet that generates it


class Described(Struct, frozen=True):
    """What the config and the declarations say."""

    version: Version
    siblings: dict[str, ProjectConfig]  # all their other projects, by label
    declarer: str | None


class Project:
    """A project of the user's selection, as the copy has it."""

    def __init__(
        self,
        scratch: Scratch,
        version: Version,
        kube: KubeContexts,
        namespace: str | None = None,
        cluster: ClusterView | None = None,
    ) -> None:
        self.label, self._scratch, self._kube = version.label, scratch, kube
        self._project, self._namespace, self._cluster = version.project, namespace, cluster
        self._selection = selection_in(scratch, version.selection, version.config)
        self._files = FileCache(version.selection.trusted_hosts)
        self.config_file = scratch.root / version.config.path if version.config.path else None
        self.position: int | None = None  # of its entry in the config
        self.generator_files: list[Path] = []  # that ApplicationSets read
        self.described = self._described()

    @property
    def version(self) -> Version:
        return self.described.version

    def sibling_changed_since(self, then: Described) -> str | None:
        old, new = then.siblings, self.described.siblings
        changed = (name for name in old | new if old.get(name) != new.get(name))
        return next((f"the edit would change {name} too" for name in changed), None)

    def build(self, *, reload: bool = False) -> Built:
        """With `reload`, the config and the declarations are read again first."""
        if reload:
            self.described = self._described()
        return built_from(self.version, self._files, self._namespace, self._cluster)

    def declarer(self) -> Declarer | None:
        own, label = self.version.project, self.described.declarer
        if not (label and own.found and (source := own.declared_source)):
            return None
        project = replace(self.described.siblings[label], expand=True)
        version = in_copy(self._scratch, replace(self.version, project=project))
        if project.ref or version.place.folder is None:
            return None
        built = built_from(version)
        keys = [
            key
            for key, manifest in built.manifests.items()
            if manifest in built.build.declarations and manifest.origin.file == source.file
        ]
        identity = own.found.identity
        named = [
            key
            for key in keys
            if identity_text(key).split("/")[::2] == str(identity).split("/")[::2]
        ]
        at_line = [key for key in named or keys if built.manifests[key].origin.line == source.line]
        return next((Declarer(built, key) for key in at_line or named), None)

    def _described(self) -> Described:
        selection, project, declarer = self._selection, self._project, None
        config = load_config(selection, expands=False)
        if project.declared_source:
            expansion = Expansion(selection, config, self._kube)
            found = expansion.discover(thorough=False)
            declarer = next((each.declarer for each in found if each.label == self.label), None)
            self.generator_files = sorted(files_read(expansion.survey.files))
            listed = {each.label: each.project for each in found}
        else:
            listed = {name: each.project for name, each in versions_of(selection, config).items()}
            self.position = list(listed).index(self.label) if self.label in listed else None
        if (now := listed.pop(self.label, None)) is None:
            if project.declared_source or (config.file and not project.name):
                raise GitopsError(f"{self.label} is no longer among the projects")
        elif project.declared_source:
            project = now
        elif config.file:
            helm = replace(project.helm, values=now.helm.values, version=now.helm.version)
            project = replace(project, helm=helm, substitute=now.substitute, jsonnet=now.jsonnet)
        given = (
            self._scratch.moved(Path(name).resolve()) for name in project.helm.given_values_files
        )
        project = replace(
            project, helm=replace(project.helm, user_values_files=tuple(map(str, given)))
        )
        version = in_copy(self._scratch, Version(selection, config, project, self.label))
        return Described(version, listed, declarer)


def selection_in(scratch: Scratch, selection: Selection, config: Config) -> Selection:
    """One that leads to the same config in the copy, without the flags that are for one project."""
    file = config.file if config.named_by_user else None
    return replace(
        selection,
        source=str(scratch.moved(config.home)) if config.home else selection.source,
        config=str(scratch.moved(file.resolve())) if file else None,
        project=None,
        other_projects=(),
        name=None,
        namespace=None,
        values_files=(),
        set_values=(),
        release_name=None,
    )


def in_copy(scratch: Scratch, version: Version) -> Version:
    """An absolute `id` would lead back to the work tree."""
    project = version.project
    folder = replace(version, project=replace(project, declared_source=None)).place.folder
    if folder and folder.is_relative_to(scratch.original):
        return replace(version, project=replace(project, id=str(scratch.moved(folder))))
    return version
