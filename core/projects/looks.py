"""One look at a repository, and whether it has news for a project. All of it blocks."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from core.build.files_read import FilesRead, signature
from core.config.values import Ref
from core.projects.places import Place
from core.projects.source import ProjectSource
from core.shared_reads import SharedReads
from core.source.local import LocalRepository
from core.source.paths import changed_paths
from core.source.remote import RemoteRepository
from core.source.values import Revision

_MOST_FOLDERS = 20_000
_CLOCK_TICK_NANOSECONDS = 2 * 10**9


class Followed(Struct, frozen=True):
    """A repository at a ref, or as it is on disk."""

    place: Place
    ref: Ref | None
    is_on_disk: bool

    @classmethod
    def by(cls, source: ProjectSource) -> Followed:
        return cls(source.place, source.project.ref, source.is_on_disk)

    @property
    def key(self) -> object:
        """The same for all the projects that one look serves."""
        return getattr(self.place.repository, "folder", None), self.ref, self.is_on_disk

    @property
    def is_remote(self) -> bool:
        return isinstance(self.place.repository, RemoteRepository)


class Look:
    """What is read through `shared` is at least as new as the look."""

    def __init__(self, followed: Followed, earlier: Look | None = None) -> None:
        self.shared, self.began = SharedReads(), time.time_ns()
        self._repository = repository = followed.place.repository
        local = repository if isinstance(repository, LocalRepository) else None
        self.ref_folders = local.ref_folders() if local else []
        self.revision: Revision | None = None  # None for the files on disk
        self._refs = list(map(signature, self.ref_folders))
        # A folder can change twice within one tick of the file system's clock.
        if any(each and each[1] > self.began - _CLOCK_TICK_NANOSECONDS for each in self._refs):
            self._refs = []
        if followed.is_on_disk or repository is None:
            self.position: object = tuple(map(signature, local.head_files() if local else ()))
        else:
            is_known = earlier is not None and self._refs and self._refs == earlier._refs
            self.revision = earlier.revision if earlier and is_known else None
            self.position = self.revision = self.revision or repository.resolve(followed.ref)

    def head(self) -> Revision | None:
        if self.revision is None and isinstance(self._repository, LocalRepository):
            return self._repository.sharing(self.shared).status().revision
        return self.revision

    def changed_since(self, old: str) -> frozenset[str] | None:
        repository, new = self._repository, self.revision and self.revision.commit
        assert repository and new

        def compare() -> frozenset[str] | None:
            if isinstance(repository, RemoteRepository):
                repository.checkout(Ref(new, "commit"))
            return changed_paths(repository.folder, old, new)

        return self.shared.read(("changed", old), compare)

    def mark_of_folders(self, top: Path) -> int:
        """It changes when a file is added or removed anywhere below."""
        return self.shared.read(
            ("folders", top),
            lambda: hash(tuple(map(signature, islice(_folders_below(top), _MOST_FOLDERS)))),
        )


class Basis(Struct, frozen=True):
    """What a build rests on, whether it succeeded or not."""

    files: FilesRead
    position: object  # of the last look that found it to hold
    failed: bool = False
    folders: int | None = None  # for one that failed: what it lacks may turn up anywhere

    @classmethod
    def of_failure(cls, source: ProjectSource, look: Look) -> Basis:
        place = source.place
        top = place.repository.folder if place.repository else place.folder or Path()
        folders = None if look.revision else look.mark_of_folders(top)
        read = FilesRead(top, dict(source.files_read), reads_web=source.reads_web)
        return cls(read, look.position, True, folders)

    def holds_at(self, look: Look) -> bool:
        has_moved, files = look.position != self.position, self.files
        if has_moved and (self.failed or files.reads_more):
            return False
        if look.revision is None:
            if self.folders is not None and self.folders != look.mark_of_folders(files.root):
                return False
            return not files.were_edited()
        if files.given_were_edited():
            return False
        assert isinstance(self.position, Revision) and self.position.commit
        return not (has_moved and files.are_among(look.changed_since(self.position.commit)))


def _folders_below(top: Path) -> Iterator[str]:
    for parent, folders, _ in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield parent
