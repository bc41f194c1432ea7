"""One connection for each context, shared by the projects that use it."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar
from urllib.parse import parse_qsl

from core.cluster.client import Client
from core.cluster.connection import connect, unconnected
from core.cluster.errors import ApiError
from core.cluster.exec_plugin import LendTerminal
from core.cluster.kubeconfig import load_target
from core.concurrency import stop
from core.config.values import ProjectConfig, Selection
from core.model.errors import ClusterError
from core.model.keys import Json
from core.projects.cluster_objects import Unanswered
from core.records.lock import LocalLocks
from core.records.registry_reader import RegistryReader

Result = TypeVar("Result")

_PROBE_SHARED_SECONDS = 1.0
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
        self._probes: dict[Client, tuple[float, asyncio.Task[Json]]] = {}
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
        answer = asyncio.run_coroutine_threadsafe(self._read(context, address), self._loop)
        while not wait([answer], timeout=0.5).done:
            if answer.cancelled() or self._loop.is_closed():
                raise ClusterError("the connection to the cluster was closed")
        return answer.result()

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

    def probe(self, client: Client, patience: float) -> asyncio.Task[Json]:
        """Whether the server answers. Its projects share the request, so none may cancel it."""
        began, asking = self._probes.get(client, (0.0, None))
        if asking is None or (asking.done() and time.monotonic() > began + _PROBE_SHARED_SECONDS):
            asking = asyncio.create_task(
                client.transport.request("GET", "/version", urgent=patience)
            )
            self._probes[client] = time.monotonic(), asking
        return asking

    def reconsider(self, client: Client) -> None:
        """After a failure: the user may have mended the context in the kubeconfig."""
        old = client.transport.target
        if self._clients.get(old.context) is client and (
            load_target(self._selection.kubeconfig, old.context) != old
        ):
            self._retired.append(self._clients.pop(old.context))  # a run may still hold it

    async def close(self) -> None:
        await stop(asking for _, asking in self._probes.values())
        for client in (*self._clients.values(), *self._unconnected.values(), *self._retired):
            await client.transport.close()
