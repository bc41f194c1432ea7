"""The cluster as a chart sees it. A build runs in a thread, and its reads in the event loop."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from core.build.helm_release import Past, ReleaseName, ReleaseRecord
from core.cluster.client import Client
from core.cluster.connection import identity_and_kinds
from core.cluster.errors import ApiError
from core.cluster.from_thread import read_in_loop
from core.config.values import ProjectConfig
from core.model.keys import Json
from core.observe.helm_records import read_helm_revision
from core.plan.desired.from_dependencies import FromDependencies
from core.records.inventory import Lineage
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory
from core.records.releases import read_releases
from core.records.writing import read_record
from core.shared_reads import SharedReads

Result = TypeVar("Result")

# Not the loop's own threads: were they all waiting for reads, none could resolve a host name.
_THREADS = ThreadPoolExecutor(thread_name_prefix="build")


class ChartView:
    """Sends nothing until it is asked, so a project without a chart pays nothing."""

    def __init__(
        self,
        client: Callable[[], Client],
        inventory_ref: Callable[[], Awaitable[InventoryRef]],
        project: ProjectConfig,
        from_dependencies: FromDependencies,
        shared: SharedReads,
        *,
        rollback: bool,
    ) -> None:
        self.rollback, self._project = rollback, project
        self._client, self._inventory_ref, self._loop = (
            client,
            inventory_ref,
            asyncio.get_running_loop(),
        )
        self._coming = from_dependencies.data
        kinds = cache(lambda: self._wait(lambda: identity_and_kinds(client(), shared)))
        self.identity, self.discovery = lambda: kinds()[0], lambda: kinds()[1]

    async def run(self, work: Callable[[], Result]) -> Result:
        """Runs what reads through this view."""
        return await self._loop.run_in_executor(_THREADS, work)

    def get(self, path: str) -> Json | None:
        return self._coming.get(path) or self._wait(lambda: self._get(path))

    def past(self, release: ReleaseName) -> Past:
        return self._wait(lambda: self._past(release))

    def _wait(self, work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        async def in_loop() -> Result:
            return await work()

        return read_in_loop(in_loop(), self._loop)

    async def _get(self, path: str) -> Json | None:
        try:
            return await self._client().transport.request("GET", path)
        except ApiError as error:
            if error.names_missing_object:
                return None
            raise

    async def _past(self, release: ReleaseName) -> Past:
        client, inventory_ref = self._client(), await self._inventory_ref()
        head = await read_record(client, inventory_ref.inventory_key)
        lineage = Lineage.of(head)
        own = read_releases(lineage.releases).get(release)
        if own and own.progress == "installed":
            return Past(own)
        revision, doubt = await read_helm_revision(client, self._project, release)
        if revision:
            return Past(ReleaseRecord("installed", revision))
        synced = lineage.commit or lineage.content
        entries = (
            (await read_inventory(client, inventory_ref, head)).entries
            if synced and not own
            else ()
        )
        return Past(own, entries, doubt)
