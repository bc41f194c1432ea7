"""Records a freeze that has refused the very sync which would record it."""

from __future__ import annotations

import contextlib

from core.cluster.client import Client
from core.model.errors import ClusterError
from core.model.structs import replace
from core.plan.proposal import Proposal
from core.records.inventory_store import write_inventory


async def record_open_freeze(client: Client, proposal: Proposal) -> bool:
    """Or else a sync of an older commit would pass it. True if there was one to record."""
    observed, plan = proposal.observed, proposal.plan
    rules, inventory, run = (
        observed.approval_state.rules,
        observed.inventory,
        observed.unfinished_run,
    )
    added = [each for each in rules.to_record.rules.freezes if each not in rules.recorded.freezes]
    is_due = plan.gate.freeze and added and proposal.desired.inputs.rule_book.committed
    if not is_due or plan.dangers or inventory.head is None or (run and run.alive):
        return False
    stricter = replace(rules.recorded, freezes=(*rules.recorded.freezes, *added))
    text, source = replace(rules.to_record, rules=stricter).annotations()
    lineage = replace(inventory.lineage, rules=text, rules_from=source)
    with contextlib.suppress(ClusterError):  # the sync is refused in any case
        await write_inventory(client, inventory, inventory.entries, lineage)
        return True
    return False
