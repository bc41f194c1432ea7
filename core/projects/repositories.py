"""The repositories that declarations name, of which SOURCE's own means the checkout at hand."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property

from core.build.declared.fields import Unusable
from core.config.urls import is_url, local_url, parse_url
from core.config.values import Ref
from core.model.errors import SourceError
from core.projects.declaration import Declaration
from core.projects.places import Place, url_of
from core.projects.values import AT_HAND, Location
from core.source import commits, git
from core.source.local import LocalRepository

_TRUNKS = ("main", "master")
_SHA = re.compile(r"[0-9a-f]{7,64}")
_RANGE = re.compile(r"[*<>^~| ]|\.x\b")


class Repositories:
    def __init__(self, place: Place, ref: Ref | None) -> None:
        self._place, self._ref = place, ref
        self._branches: dict[str, bool] = {}

    @property
    def has_files(self) -> bool:
        """False when the declarations come from the cluster."""
        return bool(self._place.folder or self._place.repository)

    @cached_property
    def origin(self) -> str:
        url = url_of(self._place)
        return url.normalised if url else ""

    @cached_property
    def _own_names(self) -> set[str]:
        """Every remote counts, so a fork may keep its upstream's address."""
        names, repository = {self.origin}, self._place.repository
        if isinstance(repository, LocalRepository):
            names |= {local_url(repository.folder).normalised, repository.origin(None) or ""}
            names.add(local_url(repository.git_folder().parent).normalised)  # of a linked work tree
            listed = git.ask(repository.folder, "config", "--get-regexp", r"^remote\..*\.url$")
            for line in (listed or "").splitlines():
                with suppress(SourceError):
                    names.add(parse_url(line.partition(" ")[2]).normalised)
        elif self._place.folder:
            names.add(local_url(self._place.folder).normalised)
        return names

    @cached_property
    def branch_at_hand(self) -> str | None:
        repository = self._place.repository
        if self._ref or not isinstance(repository, LocalRepository):
            return self._ref.name if self._ref else None
        return git.ask(repository.folder, "symbolic-ref", "--quiet", "--short", "HEAD")

    def locate(self, url: str | None, revision: str, *, is_branch: bool | None = None) -> Location:
        """No `url` means SOURCE's repository."""
        if _RANGE.search(revision) or revision.startswith("-"):
            raise Unusable("a Git revision must be a branch, a tag or a commit, and not a range")
        revision = "" if revision == "HEAD" else revision
        if url is not None:
            url = f"file://{url}" if os.path.isabs(url) else url
            if not is_url(url):
                raise Unusable("its repository's address is no Git URL")
            if parse_url(url).normalised not in self._own_names:
                return Location(url, revision or None, own=False)
        if not revision or (self._is_branch(revision) if is_branch is None else is_branch):
            return AT_HAND
        repository = self._place.repository
        if isinstance(repository, LocalRepository):
            return Location(repository.folder.as_uri(), revision)
        return Location(repository.url.address if repository else url, revision)

    def _is_branch(self, name: str) -> bool:
        if name not in self._branches:
            self._branches[name] = self._ask_whether_branch(name.removeprefix("refs/heads/"))
        return self._branches[name]

    def _ask_whether_branch(self, name: str) -> bool:
        """What this clone does not know may be a tag, and so is not taken for the checkout."""
        repository = self._place.repository
        if name in _TRUNKS:
            return True
        if repository is None or _SHA.fullmatch(name):
            return False
        if isinstance(repository, LocalRepository):
            if commits.commit_of(repository.folder, f"refs/tags/{name}"):
                return False
            if name == self.branch_at_hand:
                return True
        with suppress(SourceError):
            return bool(repository.resolve(Ref(name, "branch")).commit)
        return False

    def note_branch(self, item: Declaration, location: Location, revision: str) -> None:
        """Tells `item` when it names one branch, and is built from the files of another."""
        name, at_hand = revision.removeprefix("refs/heads/"), self.branch_at_hand
        if location != AT_HAND or name in ("", "HEAD", at_hand):
            return
        if at_hand:
            used = f"the checkout at hand ({at_hand}) is used"
            item.notices.append(f"the branch {name} is declared, and {used}")
        if self._is_another_environment(name):
            item.other_branches.append(name)

    def _is_another_environment(self, branch: str) -> bool:
        """A trunk is not: work on any other branch is meant to end up there."""
        if (repository := self._place.repository) is None or branch in _TRUNKS:
            return False
        with suppress(SourceError):  # a detached checkout, as in CI, may be at that very branch
            declared = repository.resolve(Ref(branch, "branch")).commit
            return declared != repository.resolve(self._ref).commit
        return True
