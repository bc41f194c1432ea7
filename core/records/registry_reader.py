"""Lists a cluster's records, with one request however many projects there are or ask."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.model.keys import Json
from core.model.resources import CONFIG_MAPS
from core.records.inventory_ref import STATE_LABEL
from core.records.registry import Registry


class RegistryReader:
    """Each answer is from a request that began after it was asked for."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._next: dict[str, asyncio.Task[Registry | None]] = {}
        self._one_at_a_time: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def read(self, namespaces: Iterable[str]) -> Registry:
        """Of the whole cluster; for a user who may not list that, of these namespaces."""
        if whole := await self._joined(""):
            return whole
        parts = await for_each(sorted(set(namespaces) - {""}), self._joined)
        return Registry(tuple(r for part in parts if part for r in part.records), is_whole=False)

    async def _joined(self, namespace: str) -> Registry | None:
        if namespace not in self._next:
            task = self._next[namespace] = asyncio.create_task(self._list(namespace))
            task.add_done_callback(lambda _: task.cancelled() or task.exception())  # all may leave
        return await asyncio.shield(self._next[namespace])

    async def _list(self, namespace: str) -> Registry | None:
        async with self._one_at_a_time[namespace]:
            del self._next[namespace]
            records = await list_records(self._client, namespace, metadata_only=True)
        return None if records is None else Registry(tuple(records))


async def list_records(client: Client, namespace: str, *, metadata_only: bool) -> list[Json] | None:
    """None when the user may not."""
    try:
        records = await client.list(
            CONFIG_MAPS, namespace, labels=STATE_LABEL, metadata_only=metadata_only
        )
    except ApiError as error:
        if not error.lacks_rights:
            raise
        return None
    for record in records:
        record["metadata"].pop("managedFields", None)  # they repeat each key of an inventory
    return records
