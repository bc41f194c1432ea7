"""Signs that a plan is an accident."""

from __future__ import annotations

from core.desired.inputs import Inputs
from core.model.text import counted
from core.prune.inventory import Inventory

_SMALLEST_GUARDED_INVENTORY = 10


def find_dangers(
    inputs: Inputs, inventory: Inventory, *, empty: bool, prunes: int, descends: bool | None
) -> tuple[list[str], list[str]]:
    """The dangers, and the mere warnings."""
    dangers, warnings = [], []
    owned, lineage, identity = len(inventory.entries), inventory.lineage, inputs.identity
    if empty and (owned or inventory.head is None):
        loss = f": everything would be deleted ({counted(prunes, 'object')})" if prunes else ""
        dangers.append(f"the build is empty{loss}")
    elif owned >= _SMALLEST_GUARDED_INVENTORY and prunes * 2 > owned:
        dangers.append(f"it prunes {prunes} of the project's {owned} objects")
    if lineage.origin is not None and lineage.origin != (identity.origin or ""):
        was, now = (
            origin or "a folder outside Git" for origin in (lineage.origin, identity.origin)
        )
        dangers.append(f"the project was last synced from {was}, not from {now}")
    elif lineage.path is not None and lineage.path != identity.path:
        was, now = lineage.path or ".", identity.path or "."
        dangers.append(f'the project was last synced from the path "{was}", not from "{now}"')
    if lineage.commit and descends is not True:
        pair = f"{inputs.snapshot.revision} descends from {lineage.commit[:7]}, the last one synced"
        if descends is None:
            warnings.append(f"cannot tell whether {pair}: this is not a full clone")
        else:
            dangers.append(f"{pair.replace('descends', 'does not descend')}: is this clone stale?")
    return dangers, warnings
