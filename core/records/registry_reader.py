"""Lists a cluster's records, with one request however many projects there are or ask."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.mirror import Mirror
from core.model.keys import Json, ObjectKey, labels_of
from core.model.resources import CONFIG_MAPS
from core.records.inventory import ID_LABEL
from core.records.inventory_ref import STATE_LABEL
from core.records.registry import WHOLE_CLUSTER, RecordedProject, Registry
from core.shared_reads import FreshReads


class RegistryReader:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._reads = FreshReads()
        self._mirror: Mirror[RecordedProject | Json] | None = None
        self._watched: Registry | None = None

    async def read(self, namespaces: Iterable[str]) -> Registry:
        """Of the whole cluster; for a user who may not list that, of these namespaces.

        The answer is from a request that began after it was asked for.
        """
        if whole := await self._listed(""):
            return whole
        parts = await for_each(sorted(set(namespaces) - {""}), self._listed)
        return Registry(tuple(r for part in parts if part for r in part.records), is_whole=False)

    async def recent(self, namespaces: Iterable[str]) -> Registry:
        """From the watch while there is one, so it may be a moment behind."""
        if self._mirror is None or not self._mirror.is_current:
            return await self.read(namespaces)
        if self._watched is None:
            items = [each for _, each in self._mirror.items_in(self._mirror.items)]
            self._watched = Registry(
                tuple(each for each in items if isinstance(each, dict)),
                watched=tuple(each for each in items if isinstance(each, RecordedProject)),
            )
        return self._watched

    async def run(self) -> None:
        """Watches the records, for `recent`."""
        self._mirror = mirror = Mirror(
            self._client, CONFIG_MAPS, "", _slim, labels=STATE_LABEL, metadata_only=True
        )
        mirror.listeners[partial(setattr, self, "_watched", None)] = None
        try:
            await mirror.run()
        finally:
            mirror.is_current = False

    async def _listed(self, namespace: str) -> Registry | None:
        async def read() -> Registry | None:
            records = await list_records(self._client, namespace, metadata_only=True)
            return None if records is None else Registry(tuple(records))

        return await self._reads.request(namespace, read)


def _slim(record: Json) -> RecordedProject | Json | None:
    if ID_LABEL in labels_of(record):
        return RecordedProject.of(record)
    return record if ObjectKey.of(record) == WHOLE_CLUSTER.key("freeze") else None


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
