"""Keeps one project's build current. It is not made again while its files stay the same."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from core.build.files_read import FilesRead
from core.concurrency import next_multiple, resolve, wait_for_event
from core.model.errors import GitopsError, InputError, as_failure
from core.model.structs import replace
from core.plan.desired.inputs import Inputs
from core.projects.looks import Basis, Followed, Look
from core.session.git_watch import LOOK_SECONDS, RepositoryWatch
from core.session.reader import Reader
from core.shared_reads import UNSHARED, SharedReads
from core.source.values import Revision

_CHART_SECONDS = 10.0
_FIRST_RETRY_SECONDS = 1.0
_POLLS_BEFORE_DOWNLOAD = 4


class BuildListener(Protocol):
    @property
    def is_at_rest(self) -> bool:
        """Whether a commit that leaves its files alone would change nothing about it."""

    def build(self, shared: SharedReads, pinned: Revision | None) -> Awaitable[Inputs]: ...

    def hear_of_build(self) -> None:
        """There are new inputs, or an error has come or gone."""

    def hear_of_commit(self, look: Look) -> None:
        """There is a new commit, and the project is not built again for it."""


class FollowedBuild:
    def __init__(self, reader: Reader, listener: BuildListener) -> None:
        self.inputs: Inputs | None = None  # the last that were built
        self.basis: Basis | None = None
        self.poll_interval = reader.project.poll_interval
        self.is_behind = False  # Git has a newer commit, which changes none of its files
        self._reader, self._listener = reader, listener
        self._build_error: GitopsError | None = None
        self._git_error: GitopsError | None = None
        self._wake = asyncio.Event()
        self._waiters: list[asyncio.Future[None]] = []
        self._asks_git = self._must_build = self._builds_again = self._has_ended = False
        self._retry = _FIRST_RETRY_SECONDS
        self._unwatched_due = self._bases_due = self._web_due = math.inf

    @property
    def error(self) -> GitopsError | None:
        return self._git_error or self._build_error

    def built_as(self) -> tuple[object, Inputs] | None:
        if self.inputs is None or self._build_error or self._reader.source.bases:
            return None
        read = self.inputs.build.files_read
        if read is None or read.reads_more or read.reads_web:
            return None
        return self._reader.build_key, self.inputs

    def look_again(self, *, builds: bool = False) -> None:
        self._asks_git = True
        self._must_build |= builds
        self._wake.set()

    async def caught_up(self) -> None:
        """Returns once Git was asked again, and what it said is built."""
        self.look_again()
        await self._next_turn()

    async def advance(self) -> None:
        """Builds it at the latest commit, although that changes none of its files."""
        self._must_build = True
        await self._next_turn()

    async def _next_turn(self) -> None:
        if not self._has_ended:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            self._wake.set()
            await waiter

    def hear(self, look: Look, basis: Basis, *, holds: bool) -> None:
        if basis is not self.basis:
            return
        self._git_answers()
        if holds and look.position != basis.position:
            self.basis, self.is_behind = replace(basis, position=look.position), True
            holds = self._listener.is_at_rest
            if holds:
                self._listener.hear_of_commit(look)
        if not holds:
            self.basis = None
            self._wake.set()

    def _git_answers(self) -> None:
        if self._git_error:
            self._git_error = None
            self._listener.hear_of_build()

    def hear_failure(self, error: GitopsError) -> None:
        self._git_error = error
        self._listener.hear_of_build()

    async def run(self) -> None:
        watch, asking = None, list[asyncio.Future[None]]()
        with ExitStack() as joined:
            joined.callback(setattr, self, "_has_ended", True)
            joined.callback(lambda: resolve([*asking, *self._waiters]))
            while True:
                self._wake.clear()
                asking, self._waiters = self._waiters, []
                try:
                    if watch is None:
                        followed = await asyncio.to_thread(Followed.by, self._reader.source)
                        watch = joined.enter_context(
                            self._reader.connections.git.joined(followed, self)
                        )
                    await self._take_turn(watch)
                    due, self._retry = self._unwatched_due, _FIRST_RETRY_SECONDS
                except Exception as error:
                    if self._git_error is None:
                        self._build_error, self.basis = as_failure(error), None
                    self._listener.hear_of_build()
                    due = time.monotonic() + self._retry
                    self._retry = min(2 * self._retry, LOOK_SECONDS)
                resolve(asking)
                await wait_for_event(self._wake, due - time.monotonic())

    async def _take_turn(self, watch: RepositoryWatch) -> None:
        asks_git, self._asks_git = self._asks_git, False
        must_build, self._must_build = self._must_build, False
        look = await (watch.look_now() if asks_git else watch.latest())
        self._git_answers()
        if (basis := self.basis) and not must_build:
            self.hear(look, basis, holds=await asyncio.to_thread(basis.holds_at, look))
        if must_build or self.basis is None or await self._unwatched_moved(now=asks_git):
            await self._build(look)
            self._wake.set()  # it heard of no change during the build, so it looks again

    async def _build(self, look: Look) -> None:
        is_second_build, self.basis, self.is_behind = self._builds_again, None, False
        source = self._reader.source
        try:
            inputs = await self._listener.build(look.shared, look.revision)
        except InputError as error:
            self._build_error = error
            self._listener.hear_of_build()
            basis = await asyncio.to_thread(Basis.of_failure, source, look)
        else:
            self.inputs, self._build_error = inputs, None
            self._listener.hear_of_build()
            files = inputs.build.files_read or FilesRead(Path(), {}, reads_more=True)
            basis = Basis(files, look.position)
        if look.revision is None:
            folders = await asyncio.to_thread(basis.files.folders)
            self._reader.connections.git.files.watch(self, folders)
        else:
            await asyncio.to_thread(lambda: basis.files.names)
        # A file that was edited after the look may have been built, while Git's status, which
        # the look read, calls it unchanged. It is then built once more, after a new look.
        self._builds_again = basis.files.changed_after(look.began) and not (
            is_second_build or look.revision
        )
        self.basis, self._asks_git = (None, True) if self._builds_again else (basis, self._asks_git)
        self._bases_due = next_multiple(self.poll_interval) if source.bases else math.inf
        self._web_due = time.monotonic() + _POLLS_BEFORE_DOWNLOAD * self.poll_interval
        self._web_due = self._web_due if basis.files.reads_web else math.inf
        self._set_timer()

    def _set_timer(self) -> None:
        inputs, source = self.inputs, self._reader.source
        reads_cluster = (
            source.has_chart if self._build_error else inputs and inputs.build.still_holds
        )
        chart_due = next_multiple(_CHART_SECONDS) if reads_cluster else math.inf
        self._unwatched_due = min(chart_due, self._bases_due, self._web_due)

    async def _unwatched_moved(self, *, now: bool) -> bool:
        """No look covers remote bases, downloads, or what a chart reads from the cluster."""
        if not now and time.monotonic() < self._unwatched_due:
            return False
        if time.monotonic() >= self._web_due:
            return True
        reader, shared = self._reader, self._reader.connections.reviews
        asks_bases = time.monotonic() >= self._bases_due
        self._bases_due = next_multiple(self.poll_interval) if asks_bases else self._bases_due
        self._set_timer()
        if asks_bases and await asyncio.to_thread(reader.source.bases.have_moved, shared):
            return True
        if self._build_error or self.inputs is None:
            return reader.source.has_chart
        return not await reader.still_holds(self.inputs, UNSHARED if now else shared)
