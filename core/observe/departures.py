"""Projects that were synced from a declaration which Git no longer has."""

from __future__ import annotations

import shlex

from core.cluster.client import Client
from core.model.errors import ClusterError
from core.model.resources import CONFIG_MAPS
from core.projects.values import Siblings
from core.records.inventory import ID_LABEL, Lineage


async def departure_notices(client: Client, namespace: str, siblings: Siblings) -> list[str]:
    try:
        inventories = await client.list(CONFIG_MAPS, namespace, labels=ID_LABEL)
    except ClusterError as error:
        return [f"cannot tell whether an application has left Git: {error}"]
    notices = []
    for inventory in inventories:
        lineage = Lineage.of(inventory)
        marks, name = (lineage.declared_in or "").split(), lineage.continue_as or ""
        known = marks[:1] == [siblings.top] and siblings.incomplete.isdisjoint(marks)
        if known and name not in siblings.identities and inventory.get("data"):
            notices.append(
                f"{name} has left Git, and its objects remain; "
                f"`gitops-tui retire --project {shlex.quote(name)}` removes them"
            )
    return notices
