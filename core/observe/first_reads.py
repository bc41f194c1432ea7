"""The reads that need no build, and so can be made while it runs."""

from __future__ import annotations

import time

from core.approval.store import APPROVALS, FREEZE
from core.cluster.client import Client
from core.cluster.live import LiveSet
from core.cluster.values import Discovery
from core.model.errors import ClusterError
from core.model.resources import CONFIG_MAPS
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import parse_entries
from core.shared_reads import SharedReads

_BELIEVED_SECONDS = 1.0


class FirstReads:
    """The records come before the objects, so a sync that lands between the two moves a record.

    A run looks for that once it holds the lock, and plans again.
    """

    def __init__(self, client: Client, inventory_ref: InventoryRef, shared: SharedReads) -> None:
        self.inventory_ref = inventory_ref
        self.records = LiveSet(client, inventory_ref.state_label, shared=shared)
        self.live = LiveSet(client, inventory_ref.object_label, shared=shared)
        self._began = time.monotonic()

    def serve(self, inventory_ref: InventoryRef) -> bool:
        """Not if the build has moved the inventory, or has taken long."""
        return (
            inventory_ref == self.inventory_ref
            and time.monotonic() < self._began + _BELIEVED_SECONDS
        )

    async def read_records(self) -> None:
        inventory_ref = self.inventory_ref
        keys = (
            inventory_ref.inventory_key,
            *map(inventory_ref.key, ("run", "history", APPROVALS, FREEZE)),
        )
        await self.records.read(dict.fromkeys(keys, CONFIG_MAPS))

    async def begin(self, discovery: Discovery) -> None:
        """The next build most likely has the kinds of the last."""
        await self.read_records()
        try:
            last = parse_entries(self.records.found(self.inventory_ref.inventory_key))
        except ClusterError:
            return  # the plan reports it
        samples = {(key.group, key.kind, key.namespace): key for key in last}.values()
        self.live.list_ahead(
            {key: kind for key in samples if (kind := discovery.find(*key.group_kind))}
        )

    async def drop_unused(self) -> None:
        await self.live.lists.drop_begun()
