"""One look at each repository, for all the projects that follow it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import compress
from typing import Protocol

from core.concurrency import SharedJobs, together, wait_for_event
from core.model.errors import GitopsError, as_failure
from core.plan.desired.inputs import Inputs
from core.projects.looks import Basis, Followed, Look
from core.shared_reads import FreshReads
from core.source.file_events import FileEvents
from core.source.values import Revision

# A file event brings a look at once. This is for the file systems that have none.
LOOK_SECONDS = 10.0
_REST_PER_WORK = 5


class Follower(Protocol):
    basis: Basis | None  # None while it builds
    poll_interval: float

    def built_as(self) -> tuple[object, Inputs] | None:
        """Its project's key and last build. None if that rests on more than the files it read."""

    def hear(self, look: Look, basis: Basis, *, holds: bool) -> None: ...

    def hear_failure(self, error: GitopsError) -> None: ...


class RepositoryWatch:
    def __init__(self, followed: Followed, files: FileEvents) -> None:
        self.followers: set[Follower] = set()
        self.is_remote = followed.is_remote
        self._followed, self._files = followed, files
        self._latest: Look | None = None
        self._looked = time.monotonic()
        self._reads = FreshReads()
        self._due = asyncio.Event()

    def look_soon(self) -> None:
        self._due.set()

    async def latest(self) -> Look:
        return self._latest or await self.look_now()

    async def look_now(self) -> Look:
        """For one project. If the ref has moved, the others hear of it too."""
        earlier, look = self._latest, await self._fresh()
        if earlier is None or look.position != earlier.position:
            self._due.set()
        return look

    async def _fresh(self) -> Look:
        return await self._reads.request("look", self._look)

    async def _look(self) -> Look:
        earlier, self._looked = self._latest, time.monotonic()
        try:
            look = self._latest = await asyncio.to_thread(Look, self._followed, earlier)
        except Exception as error:
            self._latest = None
            for follower in self.followers:
                follower.hear_failure(as_failure(error))
            raise
        self._files.watch(self, look.ref_folders)
        return look

    async def run(self) -> None:
        try:
            while True:
                await wait_for_event(self._due, self._pause())
                # A remote that has just answered a project is not asked again.
                is_new = self.is_remote and self._due.is_set()
                self._due.clear()
                try:
                    look = await (self.latest() if is_new else self._fresh())
                except Exception:  # `_look` has told the followers
                    continue
                began = time.monotonic()
                await self._tell(look)
                await asyncio.sleep(min(1.0, _REST_PER_WORK * (time.monotonic() - began)))
        finally:
            self._files.forget(self)

    def _pause(self) -> float:
        if not self.is_remote:
            return LOOK_SECONDS
        interval = min((each.poll_interval for each in self.followers), default=LOOK_SECONDS)
        interval = interval if self._latest else min(interval, LOOK_SECONDS)
        return self._looked + interval - time.monotonic()

    async def unchanged(self) -> dict[object, tuple[Revision | None, Inputs]]:
        """By a new look, the followers' builds that still hold, under their projects' keys."""
        with suppress(GitopsError):
            look = await self.look_now()
            built = {each: (each.basis, each.built_as()) for each in self.followers}
            held = await self._tell(look)
            return {
                last[0]: (look.revision, last[1])
                for each, (basis, last) in built.items()
                if last and basis and held.get(each) is basis
            }
        return {}

    async def _tell(self, look: Look) -> dict[Follower, Basis]:
        """Tells each follower whether its build still holds. Returns those whose build does."""
        bases = {each: each.basis for each in self.followers if each.basis}

        def holds(basis: Basis) -> bool:
            try:
                return basis.holds_at(look)
            except Exception:  # its build will say what is wrong
                return False

        answers = await asyncio.to_thread(lambda: list(map(holds, bases.values())))
        for (follower, basis), answer in zip(bases.items(), answers, strict=True):
            follower.hear(look, basis, holds=answer)
        return dict(compress(bases.items(), answers))


class GitWatch:
    """The watches of all the repositories that one workspace follows."""

    def __init__(self) -> None:
        self.stirred = asyncio.Event()  # a file has changed, or the config is known to have
        self.files = FileEvents(self.stirred.set)
        self._repositories: SharedJobs[RepositoryWatch] = SharedJobs()

    def look_at_the_disk(self) -> None:
        for each in self._repositories.all():
            if not each.is_remote:
                each.look_soon()

    async def unchanged_builds(self) -> dict[object, tuple[Revision | None, Inputs]]:
        """By a new look. Each comes with the commit that it is good for."""
        found = await together(*(each.unchanged() for each in self._repositories.all()))
        return {key: build for builds in found for key, build in builds.items()}

    @contextmanager
    def joined(self, followed: Followed, follower: Follower) -> Iterator[RepositoryWatch]:
        with self._repositories.joined(
            followed.key, lambda: RepositoryWatch(followed, self.files)
        ) as watch:
            watch.followers.add(follower)
            try:
                yield watch
            finally:
                watch.followers.discard(follower)
                self.files.forget(follower)
