"""The reads that need no build, and so can be made while it runs."""

from __future__ import annotations

import time

from core.cluster.client import Client
from core.cluster.live import LiveSet
from core.model.discovery import Discovery
from core.model.errors import ClusterError
from core.model.home import Home
from core.model.resources import CONFIG_MAPS
from core.prune.inventory import parse_entries
from core.records.review import APPROVALS, FREEZE

_BELIEVED_SECONDS = 10.0


class FirstReads:
    """The records come before the objects, so a sync that lands between the two moves a record.

    A run looks for that once it holds the lock, and plans again.
    """

    def __init__(self, client: Client, home: Home) -> None:
        self.home = home
        self.records = LiveSet(client, home.state_label)
        self.live = LiveSet(client, home.object_label)
        self._began = time.monotonic()

    def serve(self, home: Home) -> bool:
        """Not if the build has moved the inventory, or has taken long."""
        return home == self.home and time.monotonic() < self._began + _BELIEVED_SECONDS

    async def read_records(self) -> None:
        home = self.home
        keys = (home.inventory_key, *map(home.key, ("run", "history", APPROVALS, FREEZE)))
        await self.records.read(dict.fromkeys(keys, CONFIG_MAPS))

    async def begin(self, discovery: Discovery) -> None:
        """The next build most likely has the kinds of the last."""
        await self.read_records()
        try:
            last = parse_entries(self.records.found(self.home.inventory_key))
        except ClusterError:
            return  # the plan reports it
        samples = {(key.group, key.kind, key.namespace): key for key in last}.values()
        self.live.list_ahead(
            {key: kind for key in samples if (kind := discovery.find(*key.group_kind))}
        )

    async def drop_unused(self) -> None:
        await self.live.lists.drop_begun()
