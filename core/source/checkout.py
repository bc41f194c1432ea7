"""A commit's files, to which its submodules are added when a build reaches for them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from core.config.urls import GitUrl
from core.config.values import Ref
from core.model.errors import InputError, Problem, SourceError
from core.source import commits
from core.source.local import LocalRepository
from core.source.remote import RemoteRepository
from core.source.submodules import Submodule, submodules_of
from core.source.trees import Graft, unpacked

Repository = LocalRepository | RemoteRepository
# Opens the address that a repository refers to, under the Trust rules.
Opener = Callable[[GitUrl, Repository], RemoteRepository]

MAX_SUBMODULES = 200


class Checkout:
    def __init__(self, repository: Repository, ref: Ref | None) -> None:
        self.repository = repository
        if isinstance(repository, RemoteRepository):
            self.root, self.revision = repository.checkout(ref)
            self._objects = repository.folder
        else:
            self.revision = repository.resolve(ref)
            self._objects = _with_all_files(repository, self._commit).folder
            unpack = partial(unpacked, self._objects, self._commit)
            self.root = repository.shared.read(("tree", self._objects, self._commit), unpack)
        self._grafts: list[Graft] = []
        # By their paths, with the repository that names each. None until they are asked for.
        self._absent: dict[str, tuple[Submodule, Repository]] | None = None

    @property
    def _commit(self) -> str:
        assert self.revision.commit
        return self.revision.commit

    def add_submodules(self, paths: Iterable[Path], open_url: Opener) -> bool:
        """Those that any of the paths leads into. If there are any, `root` is then another."""
        if self._absent is None:
            self._absent = {}
            self._find_submodules(Graft("", self._objects, self._commit), self.repository)
        if not self._absent:
            return False
        reached = {Path(os.path.realpath(path)) for path in paths}
        reached |= {parent for path in reached for parent in path.parents}
        wanted = [path for path in self._absent if self.root / path in reached]
        if len(self._grafts) + len(wanted) > MAX_SUBMODULES:
            raise SourceError(f"the build takes in more than {MAX_SUBMODULES} submodules")
        fetched = []
        for path in wanted:
            submodule, parent = self._absent[path]
            try:
                repository = _fetched(submodule, parent, open_url)
            except SourceError as error:
                message = f"a Git submodule that cannot be fetched: {error}"
                raise InputError([Problem(message, path)]) from None
            fetched.append((Graft(path, repository.folder, submodule.commit), repository))
        if fetched:
            grafts = [*self._grafts, *(graft for graft, _ in fetched)]
            self.root, self._grafts = unpacked(self._objects, self._commit, grafts), grafts
        for graft, repository in fetched:
            del self._absent[graft.path]
            self._find_submodules(graft, repository)
        return bool(fetched)

    def _find_submodules(self, graft: Graft, repository: Repository) -> None:
        assert self._absent is not None
        if os.path.isfile(self.root / graft.path / ".gitmodules"):
            for submodule in submodules_of(graft.repository, graft.commit):
                self._absent[os.path.join(graft.path, submodule.path)] = submodule, repository


def _with_all_files(repository: LocalRepository, commit: str) -> Repository:
    """What a partial clone lacks goes into the cache, since the user's clone is only ever read."""
    if not repository.lacks_files_of(commit):
        return repository
    try:
        if (url := repository.origin_url()) is None:
            raise SourceError("it has no origin")
        origin = RemoteRepository(url, trusted=True)
        origin.checkout(Ref(commit, "commit"))
    except SourceError as error:
        raise SourceError(
            f"{repository.folder} is a partial clone that lacks files of {commit[:7]}, and "
            f"{error}; check that commit out once, or push it"
        ) from None
    return origin


def _fetched(submodule: Submodule, parent: Repository, open_url: Opener) -> Repository:
    if isinstance(parent, LocalRepository):
        clone = parent.submodule_clone(submodule.name)
        if clone and commits.commit_of(clone.folder, submodule.commit):
            return _with_all_files(clone, submodule.commit)
    own = parent.url if isinstance(parent, RemoteRepository) else parent.origin_url()
    repository = open_url(submodule.address(own, parent.folder), parent)
    repository.checkout(Ref(submodule.commit, "commit"))
    return repository
