"""Finds live objects that name an inventory which does not list them."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.values import Discovery
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of, was_run_as_hook
from core.observe.finding_inventory import inventories_with_id
from core.plan.compare.managers import was_applied, was_written
from core.plan.desired.objects import Desired
from core.plan.neighbours import Listing, Neighbours
from core.records.history import read_history
from core.records.inventory import Inventory
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory
from core.records.writing import read_record
from core.sync.events import Outcome


class LostObjects:
    def __init__(
        self, client: Client, desired: Desired, discovery: Discovery, live: LiveSet
    ) -> None:
        self._client, self._desired, self._discovery, self._live = client, desired, discovery, live
        self._found: set[ObjectKey] = set()
        self._hooks: set[ObjectKey] = set()
        self._searched = False

    async def search(self, inventory: Inventory, *, everywhere: bool) -> set[ObjectKey]:
        """Those that are new to it, for the caller to read.

        The kinds in Git were listed anyway. The rest are searched once, on a sign of loss.
        """
        inventory_ref, objects, listed = (
            self._desired.inventory_ref,
            self._desired.objects,
            inventory.entries.keys(),
        )
        found = {
            key for key, live in self._live.unasked.items() if was_applied(live, inventory_ref)
        }
        if not self._searched and (
            everywhere
            or found - listed - objects.keys()
            or any(
                was_applied(self._live.found(key), inventory_ref) for key in objects.keys() - listed
            )
        ):
            self._searched = True
            labelled = await _search_all_kinds(
                self._client, inventory_ref, self._discovery, self._namespaces(inventory)
            )
            found |= {ObjectKey.of(each) for each in labelled if was_applied(each, inventory_ref)}
            self._hooks = {
                ObjectKey.of(each)
                for each in labelled
                if was_written(each, inventory_ref) and was_run_as_hook(each)
            }
        found -= {*objects, *self._desired.skipped, *listed, *self._found}
        if found:
            found -= await _listed_elsewhere(self._client, inventory_ref, found)
            self._found |= found
        return found

    async def left_by_hooks(self, inventory: Inventory) -> set[ObjectKey]:
        """After a search of all kinds. No inventory lists a hook, so one that may be of a
        project with the same name in another namespace is left out.
        """
        inventory_ref = self._desired.inventory_ref
        if not self._hooks:
            return set()
        with contextlib.suppress(ApiError):
            heads = await inventories_with_id(self._client, "", inventory_ref.id)
            if set(map(ObjectKey.of, heads)) == {inventory_ref.inventory_key}:
                return self._hooks
        return {key for key in self._hooks if key.namespace == inventory_ref.namespace}

    def _namespaces(self, inventory: Inventory) -> set[str]:
        keys = (*self._desired.objects, *inventory.entries, inventory.inventory_ref.inventory_key)
        return {key.namespace for key in keys} - {""}

    def beside(self, inventory: Inventory) -> frozenset[ObjectKey]:
        """Those that are lost now. One object can have two keys, so a known UID is not lost."""
        live, unlisted = self._live, self._found - inventory.entries.keys()
        known = (
            {uid_of(live.found(key)) for key in live.objects.keys() - unlisted} if unlisted else ()
        )
        return frozenset(
            key
            for key in unlisted
            if was_applied(body := live.found(key), self._desired.inventory_ref)
            and uid_of(body) not in known
        )


def is_behind(inventory: Inventory, history: Json | None) -> bool:
    """Whether the project's other records show that the inventory was deleted or set back."""
    if inventory.lineage.lost:
        return True
    with contextlib.suppress(ClusterError):
        for record in read_history(history):
            if record.outcome is Outcome.SUCCEEDED:
                return inventory.head is None or record.commit != inventory.lineage.commit
    return history is not None and inventory.head is None


async def _search_all_kinds(
    client: Client, inventory_ref: InventoryRef, discovery: Discovery, namespaces: Collection[str]
) -> list[Json]:
    """In the whole cluster; for a user who may not list that, in these namespaces."""

    async def search(listing: Listing) -> list[Json]:
        resource, labels = listing.resource, "=".join(inventory_ref.object_label)
        try:
            return await client.list(resource, listing.namespace, labels=labels, metadata_only=True)
        except ApiError as error:
            if listing.namespace or not (resource.namespaced and error.lacks_rights):
                return []
        found = await for_each((Listing(resource, name) for name in namespaces), search)
        return [item for items in found for item in items]

    found = await for_each(Neighbours(discovery, {}).listings(""), search)
    return [item for items in found for item in items]


async def _listed_elsewhere(
    client: Client, inventory_ref: InventoryRef, keys: Iterable[ObjectKey]
) -> set[ObjectKey]:
    """What inventories of the same id list: one project may be synced to several namespaces."""
    try:
        heads = await inventories_with_id(client, "", inventory_ref.id)
    except ApiError:
        heads = []
        for namespace in {key.namespace for key in keys} - {""}:
            with contextlib.suppress(ApiError):
                heads += await inventories_with_id(client, namespace, inventory_ref.id)
    listed: set[ObjectKey] = set()
    for key in set(map(ObjectKey.of, heads)) - {inventory_ref.inventory_key}:
        head = await read_record(client, key)
        other = await read_inventory(
            client, InventoryRef(inventory_ref.id, key.namespace, key.name), head
        )
        listed |= other.entries.keys()
    return listed
