"""The remote bases of a project's last build, and whether one has moved since."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from core.config.values import Ref
from core.model.errors import SourceError
from core.shared_reads import SharedReads
from core.source.checkout import Checkout
from core.source.remote import RemoteRepository

_Base = tuple[str, str | None]  # URL and ref


class RemoteBases:
    def __init__(self, open_url: Callable[[str], RemoteRepository]) -> None:
        self._open_url = open_url
        self._commits: dict[_Base, str | None] = {}  # None: it could not be fetched
        self._checkouts: dict[_Base, Checkout] = {}
        self._asked: set[_Base] = set()

    def __len__(self) -> int:
        return len(self._commits)

    def fetch(self, url: str, ref: str | None, shared: SharedReads) -> Path:
        """Within one build, a base is fetched once and stays at one commit."""
        base, commit = (url, ref), None
        self._asked.add(base)
        if base not in self._checkouts:
            try:
                repository = self._open_url(url).sharing(shared)
                self._checkouts[base] = Checkout(repository, Ref(ref) if ref else None)
                commit = self._checkouts[base].revision.commit
            finally:
                self._commits[base] = commit
        return self._checkouts[base].root

    @property
    def checkouts(self) -> Sequence[Checkout]:
        return list(self._checkouts.values())

    @property
    def commits(self) -> dict[_Base, str | None]:
        """Of the build under way."""
        return {base: each.revision.commit for base, each in self._checkouts.items()}

    def end_build(self, current: bool) -> None:
        """`current` is False for an earlier revision, whose bases say nothing of today's."""
        if current:
            self._commits = {base: self._commits[base] for base in self._asked}
        self._checkouts, self._asked = {}, set()

    def have_moved(self, shared: SharedReads) -> bool:
        """It asks each remote. One that does not answer has moved, so that a build reports it."""

        def commit_of(url: str, ref: str | None) -> str | None:
            with suppress(SourceError):
                repository, wanted = self._open_url(url), Ref(ref) if ref else None
                key = ("base", repository.folder, wanted)
                return shared.read(key, lambda: repository.resolve(wanted)).commit
            return None

        return any(commit_of(*base) != then for base, then in list(self._commits.items()))
