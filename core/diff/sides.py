"""One side of a diff: a config's projects, and the files of each."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from core.build.files import FileCache
from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.projects.identity import label_of
from core.projects.places import Locator, Place
from core.projects.source import ProjectSource
from core.source.checkout import Checkout, Repository
from core.source.local import LocalRepository
from core.source.values import Revision, Snapshot

Load = Callable[[Selection], Config]


class Checkouts:
    """Asks Git once for what all projects of a repository share."""

    def __init__(self) -> None:
        self._checkouts: dict[tuple[Path, Ref | None], Checkout] = {}
        self._on_disk: dict[Path, Revision] = {}

    def checkout(self, place: Place, ref: Ref | None) -> Checkout:
        if place.repository is None:
            return place.checkout(ref)  # it says why there is none
        if (key := (place.repository.folder, ref)) not in self._checkouts:
            found = self._checkouts[key] = place.checkout(ref)
            self._checkouts[key[0], Ref(found.revision.commit or "")] = found
        return self._checkouts[key]

    def revision_on_disk(self, repository: Repository | None) -> Revision:
        if not isinstance(repository, LocalRepository):
            return Revision()
        if repository.folder not in self._on_disk:
            status = repository.status()
            self._on_disk[repository.folder] = replace(status.revision, dirty=bool(status.changed))
        return self._on_disk[repository.folder]


class Version(Struct, frozen=True):
    """A project as one side has it."""

    selection: Selection
    config: Config
    project: ProjectConfig
    label: str
    locator: Locator | None = None  # shared by a side's projects, since each one asks Git

    @property
    def place(self) -> Place:
        return (self.locator or Locator(self.selection, self.config)).place_of(self.project)

    @property
    def namespace(self) -> str:
        return self.project.default_namespace or "default"

    @property
    def identity(self) -> object:
        """A declared project's label changes when a namesake turns up."""
        found = self.project.found
        return (found.identity, self.project.context) if found and found.identity else self.label

    def source(self, files: FileCache | None = None) -> ProjectSource:
        return ProjectSource(self.selection, self.config, self.project, files, locator=self.locator)

    def snapshot(self, checkouts: Checkouts) -> Snapshot:
        if (found := self.project.found) and found.problem:
            raise InputError([Problem(found.problem)])
        place, ref = self.place, self.project.ref
        if ref is None and place.folder is not None:
            snapshot = self.source().snapshot(with_revision=False)
            return replace(snapshot, revision=checkouts.revision_on_disk(place.repository))
        checkout = checkouts.checkout(place, ref)
        if place.path and os.path.isfile(checkout.root / ".gitmodules"):
            return self.source().snapshot(with_revision=False)  # it may lie in a submodule
        return place.snapshot_of(checkout, with_origin=False)


def versions_of(selection: Selection, config: Config) -> dict[str, Version]:
    labelled = ((label_of(selection, config, project), project) for project in config.projects)
    locator = Locator(selection, config)
    return {label: Version(selection, config, each, label, locator) for label, each in labelled}
