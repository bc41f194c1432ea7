"""What the source step hands on: a folder to read, and the revision that it holds."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct


class Revision(Struct, frozen=True):
    commit: str | None = None  # None outside Git, and before the first commit
    ref: str | None = None  # the branch or tag that led to it
    dirty: bool = False  # the files differ from the commit

    def __str__(self) -> str:
        if self.commit is None:
            return "no commit"
        prefix = f"{self.ref}@" if self.ref else ""
        return f"{prefix}{self.commit[:7]}{' (uncommitted changes)' if self.dirty else ''}"


class Commit(Struct, frozen=True):
    sha: str
    author: str
    time: float
    subject: str


class Snapshot(Struct, frozen=True):
    """A read-only file tree: the user's folder, or a commit unpacked in the private cache."""

    root: Path  # the top of the repository, or the folder itself outside Git
    path: str  # the project's folder below the root, in POSIX form; "" for the root
    revision: Revision
    # The normalised origin URL, else "commit:<first commit>"; None outside Git.
    repository_id: str | None = None
    confined: bool = False  # nothing outside `root` may be read
    is_work_tree: bool = False  # it is confined, though it is no unpacked commit

    @property
    def is_commit(self) -> bool:
        return self.confined and not self.is_work_tree

    @property
    def folder(self) -> Path:
        return self.root / self.path


class ProjectIdentity(Struct, frozen=True):
    """Decides what a project may prune."""

    id: str  # a DNS label of at most 50 characters
    name: str  # for display
    continue_as: str  # given as --name, it yields this same id
    repository_id: str | None
    path: str
    anonymous: bool = False  # outside Git and without a name: it can be planned, not synced
    # An inventory may be stored under another address of the repository: the id that each gives.
    other_origins: tuple[tuple[str, str], ...] = ()
    formerly: tuple[str, ...] = ()  # the ids of its earlier names
    # With --release-name: that name, and the id that the project has without it.
    release: tuple[str, str] | None = None

    def name_to_continue(self, inventory_id: str) -> str:
        is_other = inventory_id != self.id and inventory_id in self.own_ids
        return inventory_id if is_other else self.continue_as

    @property
    def own_ids(self) -> tuple[str, ...]:
        """Those that it may have had without being renamed."""
        return (self.id, *dict(self.other_origins).values(), *(self.release or ())[1:])

    def has_origin(self, origin: str) -> bool:
        return origin == (self.repository_id or "") or origin in dict(self.other_origins)
