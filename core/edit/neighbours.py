"""Every other environment of the repository, whether a config names it or not."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from core.build.files import FileCache
from core.build.layout import KustomizationReader
from core.build.walk import is_kustomization, kustomization_in
from core.config.values import Config, ProjectConfig, Selection
from core.diff.sides import Version, versions_of
from core.edit.environment import Built, Declarer, built_from, files_read, in_copy
from core.edit.goals import fields_in
from core.edit.scratch import Scratch, Texts
from core.model.errors import GitopsError
from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.plan.compare.diff import same
from core.projects.argo.destinations import KubeContexts
from core.projects.candidates import find_candidates, mentions_declarations
from core.projects.expansion import Expansion
from core.projects.loading import CONFIG_NAMES, load_config
from core.source.values import Revision, Snapshot

SHARED_NAME = re.compile(r"common|shared|base|global|default", re.IGNORECASE)
_YAML = re.compile(r"\.ya?ml$")


class Neighbour:
    def __init__(
        self, version: Version, folder: Path, named: set[Path] | None = None, is_tool: bool = False
    ) -> None:
        """`named` is all that a kustomization's files name, which spares building most."""
        self.version, self.folder, self._named = version, folder, named
        self.values_files: set[Path] | None = None  # known once `reads` has traced its build
        project = version.project
        is_listed = version.config.file and not project.declared_source
        self.is_bare = not (is_listed or project.declared_source)  # only a folder says it is one
        self._runs_a_program = is_tool or bool(project.command) or project.builder != "builtin"
        self.is_kustomization = bool(kustomization_in(folder)) and not self._runs_a_program

    def reads(self, file: Path) -> bool:
        if self._named is not None and self._named.isdisjoint((file, *file.parents)):
            return False
        read, is_whole = self._read
        if not is_whole and self._runs_a_program:
            return file.is_relative_to(self.folder)
        return file in read or (not is_whole and file in (self._named or ()))

    @cached_property
    def _read(self) -> tuple[frozenset[Path], bool]:
        source = self.version.source(files := FileCache(self.version.selection.trusted_hosts))
        with suppress(GitopsError):
            source.trace(source.snapshot(with_revision=False))
            self.values_files = {path.resolve() for path in files.values_files}
            return files_read(files), True
        return files_read(files), False

    def bodies(self) -> dict[ObjectKey, Json] | None:
        """None if it cannot be built."""
        with suppress(GitopsError):
            return built_from(self.version).bodies
        return None

    def declares(self, declarer: Declarer | None) -> bool:
        """Whether it is the project that holds the edited one's declaration."""
        if declarer is None:
            return False
        return self.is_part_of(declarer.built) or self.folder == declarer.built.folder

    def passes_over(self, texts: Texts, own: Built) -> bool:
        """Whether these are another release's values files, which only lie in its chart."""
        others = {file for file in own.values_files if file.name != "values.yaml"}
        if self.values_files is None or self.folder != own.folder:
            return False
        return texts.keys() <= others - self.values_files

    def is_used_by(self, built: Built) -> bool:
        return any(file.is_relative_to(self.folder) for file in built.read)

    def is_part_of(self, built: Built) -> bool:
        """Whether it is that very project, or a folder within it that the project takes in."""
        if built.version is None or built.folder is None:
            return False
        if self.is_bare:
            within = self.folder.is_relative_to(built.folder) and self.is_used_by(built)
            return within or self.folder == built.folder
        return self.folder == built.folder and _identity(self.version) == _identity(built.version)


def _identity(version: Version) -> object:
    project = version.project
    if (source := project.declared_source) and project.found:
        return project.found.identity, source
    return version.config.path, version.label


class Neighbours:
    def __init__(self, scratch: Scratch, selection: Selection, kube: KubeContexts) -> None:
        """`selection` leads to the copy."""
        self._scratch, self._kube = scratch, kube
        self._selection = selection

    def sharer(
        self, texts: Texts, own: Built, declarer: Declarer | None, context: str | None
    ) -> str | None:
        """A base's line is no environment's alone, even if all the others override it today."""
        for other, name in self._readers(texts, own, context) if own.version else ():
            if other.is_kustomization and not other.declares(declarer):
                return f"{other.version.label} is built from {name} too"
        for folder in (file.parent for file in texts if SHARED_NAME.fullmatch(file.parent.name)):
            for other in self._all if folder != own.folder else ():
                if (
                    other.folder.parent == folder.parent
                    and not other.is_used_by(own)
                    and _is_plain(folder, other)
                ):
                    return f"{other.version.label} may be deployed with {folder.name} too"
        return None

    def objection(
        self, texts: Texts, own: Built, declarer: Declarer | None, context: str | None
    ) -> str | None:
        """Builds all that read the files. `context` is where the project runs, if that is known."""
        changed: dict[bool, list[object]] = {False: [], True: []}
        for other, name in self._readers(texts, own, context):
            label, before = other.version.label, other.bodies()
            with self._scratch.trying(texts):
                after = other.bodies()
            if before is None and other.passes_over(texts, own):
                continue
            if before is None or after is None:
                return f"{label} reads {name} too, and cannot be built to see whether it changes"
            spared = declarer.key[1::2] if declarer and other.declares(declarer) else None
            keys = (key for key in before | after if key[1::2] != spared)
            if all(same(before.get(key), after.get(key)) for key in keys):
                continue
            # A file that is given as the environment may serve one project, and one declarer.
            alike = changed[own.bodies.keys().isdisjoint(before)]
            alike.append(_unplaced(after))
            if own.version or alike[0] != alike[-1]:
                return f"an edit of {name} would change {label} too"
        return None

    def _readers(
        self, texts: Texts, own: Built, context: str | None
    ) -> list[tuple[Neighbour, str]]:
        others = (each for each in self._all if not each.is_part_of(own))
        readers = [(each, file) for each in others for file in texts if each.reads(file)]
        twins = self._twins([each for each, _ in readers], own, context)
        return [(each, self._scratch.name_of(file)) for each, file in readers if each not in twins]

    def _twins(self, readers: list[Neighbour], own: Built, context: str | None) -> list[Neighbour]:
        """A folder that was given by its path may be a project that has a name elsewhere."""
        version = own.version
        if version is None or version.config.file or version.project.declared_source:
            return []
        named, objects = [each for each in readers if not each.is_bare], _unplaced(own.bodies)
        is_one = len({each.version.label for each in named}) == 1
        if context is None:  # the folder itself was asked for
            if is_one and not own.charts and named[0].folder == own.folder:
                return named
        elif not is_one or named[0].version.project.context not in (None, context):
            return []
        return [each for each in named if _unplaced(each.bodies() or {}) == objects]

    @cached_property
    def _all(self) -> list[Neighbour]:
        scratch, found = self._scratch, []
        for version in self._listed_and_declared():
            # One that follows a branch gets the edit once that is pushed.
            ref, source = version.project.ref, version.project.declared_source
            if source is None and ref and ref.kind in ("any", "branch"):
                version = replace(version, project=replace(version.project, ref=None))
            with suppress(GitopsError):
                version = in_copy(scratch, version)
                if (folder := version.place.folder) and not version.project.ref:
                    found.append(Neighbour(version, folder))
        return [*found, *self._folders()]

    @property
    def _at_top(self) -> Selection:
        top = str(self._scratch.root)
        return replace(self._selection, source=top, config=None, config_in_source="")

    def _listed_and_declared(self) -> Iterator[Version]:
        files = self._scratch.files
        configs = [file for file in files if file.name.lower() in CONFIG_NAMES]
        chosen = [
            replace(self._at_top, source=str(f.parent), config_in_source=None) for f in configs
        ]
        mentioned = mentions_declarations([file for file in files if _YAML.search(file.name)])
        seen = set()
        for selection in (
            self._selection,
            *chosen,
            replace(self._at_top, config_in_source=None),
            self._at_top,
        ):
            config = load_config(selection, expands=False)
            if config.path in seen or (config.file is None and selection != self._at_top):
                continue
            seen.add(config.path)
            if config.file:
                yield from versions_of(selection, config).values()
            if mentioned and (not config.file or any(each.expand for each in config.projects)):
                for each in Expansion(selection, config, self._kube).discover(thorough=False):
                    if not each.is_top:
                        yield Version(selection, config, each.project, each.label)

    def _folders(self) -> Iterator[Neighbour]:
        """Any kustomization can be deployed, a base too."""
        scratch, files = self._scratch, FileCache()
        snapshot, config = Snapshot(scratch.root, "", Revision()), Config((), home=scratch.root)

        def version_of(folder: Path, **settings: tuple[str, ...]) -> Version:
            project = replace(ProjectConfig(id=str(folder)), **settings)  # type: ignore[arg-type]
            name = scratch.name_of(folder)
            return Version(
                self._at_top, config, project, scratch.root.name if name == "." else name
            )

        reader = KustomizationReader(snapshot, files, lenient=True)
        for folder in sorted(
            {file.parent for file in scratch.files if is_kustomization(file.name)}
        ):
            if not reader.is_component(folder):
                yield Neighbour(version_of(folder), folder, _named_by(folder, reader))
        for each in find_candidates(snapshot, files, scratch.root.name):
            if each.kind != "overlay":
                version = version_of(each.folder, paths=each.paths)
                yield Neighbour(version, each.folder, is_tool=each.kind in ("helmfile", "kluctl"))


def _is_plain(folder: Path, other: Neighbour) -> bool:
    """Folders of plain manifests do not say which others go with them."""
    return other.is_bare and not (other.is_kustomization or kustomization_in(folder))


def _named_by(top: Path, reader: KustomizationReader) -> set[Path]:
    named: set[Path] = set()
    for folder in (top, *(Path(base) for base in reader.bases(top) if os.path.isabs(base))):
        words = (text for _, text in fields_in(reader.fields(folder)) if isinstance(text, str))
        names = (
            word.rpartition("=")[2] for word in words if len(word) < 250 and word.isprintable()
        )
        named |= {folder, *(Path(os.path.realpath(folder / name)) for name in names)}
        named |= set(filter(None, [kustomization_in(folder)]))
    return named


def _unplaced(bodies: dict[ObjectKey, Json]) -> dict[tuple[str, str], Json]:
    """Without metadata, where a controller puts a namespace and labels of its own."""
    return {(key.kind, key.name): body | {"metadata": None} for key, body in bodies.items()}
