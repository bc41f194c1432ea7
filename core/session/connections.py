"""One connection for each context, shared by the projects that use it."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from core.cluster.client import Client
from core.cluster.connection import connect, unconnected
from core.cluster.errors import ApiError
from core.cluster.exec_plugin import LendTerminal
from core.cluster.from_thread import read_in_loop
from core.cluster.kubeconfig import load_target
from core.cluster.mirror import Mirror
from core.cluster.shared_watch import SharedWatches
from core.concurrency import SharedJobs
from core.config.values import ProjectConfig, Selection
from core.model.errors import ClusterError
from core.model.keys import Json
from core.projects.cluster_objects import Unanswered
from core.records.lock import LocalLocks
from core.records.registry_reader import RegistryReader
from core.session.cluster_link import ClusterLink
from core.session.git_watch import GitWatch
from core.shared_reads import FreshReads, SharedReads

Result = TypeVar("Result")

_MANY_PROJECTS = 4
_READ_SECONDS = 10.0
# Not the loop's own threads: were they all waiting for reads, none could resolve a host name.
_THREADS = ThreadPoolExecutor(thread_name_prefix="projects")


class Connections:
    def __init__(self, selection: Selection, lend_terminal: LendTerminal | None) -> None:
        self._selection = selection
        self._lend_terminal = lend_terminal
        self._current: str | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: dict[str, Client] = {}
        self._unconnected: dict[str, Client] = {}
        self._retired: list[Client] = []
        self._links: SharedJobs[ClusterLink] = SharedJobs()
        self._registry_watches: SharedJobs[RegistryReader] = SharedJobs()
        self._watches = cache(SharedWatches)
        self.projects: Counter[str | None] = Counter()  # by their context
        self.mirrors: SharedJobs[Mirror[Any]] = SharedJobs()  # of pods and events
        self.git = GitWatch()
        self.fresh = FreshReads()
        self.reviews = SharedReads()  # for what no watch covers, which all look at together
        # Each project's cluster and inventory, once they are known.
        self.inventory_refs: dict[ProjectConfig, tuple[str, str, str]] = {}
        self.registry = cache(RegistryReader)  # of a client
        self.local_locks: LocalLocks = defaultdict(asyncio.Lock)

    def get(self, context: str | None) -> Client:
        """None is the context that was current at the first call, whatever it is now."""
        name = context or self._current
        if name is None or name not in self._clients:
            target = load_target(self._selection.kubeconfig, name)
            name = target.context
            if context is None:
                self._current = name
            if name not in self._clients:
                self._clients[name] = connect(
                    target, read_only=self._selection.read_only, lend_terminal=self._lend_terminal
                )
        return self._clients[name]

    def get_or_unconnected(self, context: str | None) -> Client:
        """A kubeconfig that is missing or wrong then fails each request, and not this call."""
        try:
            return self.get(context)
        except ClusterError as error:
            if str(error) not in self._unconnected:
                self._unconnected[str(error)] = unconnected(error)
            return self._unconnected[str(error)]

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        """Runs what may call `read`, such as the search for declared projects."""
        self._loop = asyncio.get_running_loop()
        return await self._loop.run_in_executor(_THREADS, work)

    def read(self, context: str | None, address: str) -> Json | None:
        """A GET that blocks. None for what does not exist."""
        assert self._loop
        return read_in_loop(self._read(context, address), self._loop)

    async def _read(self, context: str | None, address: str) -> Json | None:
        path, _, query = address.partition("?")
        try:
            return await self.get(context).transport.request(
                "GET", path, query=dict(parse_qsl(query)), urgent=_READ_SECONDS
            )
        except ClusterError as error:
            if isinstance(error, ApiError) and error.status == 404:
                return None
            is_forbidden = isinstance(error, ApiError) and error.lacks_rights
            raise Unanswered(str(error), is_forbidden=is_forbidden) from None

    def link(self, context: str | None, seconds: float) -> AbstractContextManager[ClusterLink]:
        """Whether the server answers, asked that often."""
        make = partial(ClusterLink, partial(self.get, context), self.reconsider, seconds)
        return self._links.joined(context, make)

    def shared_watches(self, client: Client) -> SharedWatches | None:
        """None for a few projects, which had better watch their own objects alone."""
        return self._watches(client) if self.projects_in(client) >= _MANY_PROJECTS else None

    def watching_registry(self, client: Client) -> AbstractContextManager[object]:
        if self.projects_in(client) < _MANY_PROJECTS:
            return nullcontext()
        return self._registry_watches.joined(client, partial(self.registry, client))

    def projects_in(self, client: Client) -> int:
        context = client.transport.target.context
        return self.projects[context] + self.projects[None] * (context == self._current)

    def reconsider(self, client: Client) -> None:
        """After a failure: the user may have mended the context in the kubeconfig."""
        old = client.transport.target
        if self._clients.get(old.context) is client and (
            load_target(self._selection.kubeconfig, old.context) != old
        ):
            self._retired.append(self._clients.pop(old.context))  # a run may still hold it

    async def close(self) -> None:
        for client in (*self._clients.values(), *self._unconnected.values(), *self._retired):
            await client.transport.close()
