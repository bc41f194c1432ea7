"""Deletes the records of a project that is retired."""

from __future__ import annotations

from contextlib import suppress

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.model.errors import RunFailed
from core.model.keys import dig
from core.model.resources import CONFIG_MAPS, LEASES
from core.model.text import some_of
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory
from core.records.lock import Lock
from core.records.writing import read_record


async def delete_records(client: Client, inventory_ref: InventoryRef, lock: Lock) -> None:
    """Only once the inventory is empty, and that goes last: a kill leaves no object unlisted."""
    head = await read_record(client, inventory_ref.inventory_key)
    inventory = await read_inventory(client, inventory_ref, head)
    if kept := sorted(map(str, inventory.entries)):
        raise RunFailed(
            f"the project stays on record, since it still has {some_of(kept)}; "
            "`retire --keep-objects` lets what remains go"
        )
    keys = map(inventory_ref.key, ("approvals", "freeze", "run", "history"))
    others = await for_each(keys, lambda key: read_record(client, key))
    for record in filter(None, (*others, *(part.live for part in reversed(inventory.parts)))):
        await client.fenced(lock.fence).delete(CONFIG_MAPS, record, "background")
    await lock.release()
    key = inventory_ref.key("lock", LEASES)
    with suppress(ApiError):  # a free lock does no harm, and a deployer may lack the right
        lease = await client.get(LEASES, key.namespace, key.name)
        if lease and not dig(lease, "spec", "holderIdentity"):
            await client.delete(LEASES, lease, "background")
