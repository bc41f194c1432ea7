"""Reads the signatures and the freeze, and verifies the former."""

from __future__ import annotations

import asyncio

from core.approval.requests import ApprovalState
from core.approval.signing import signer_of
from core.approval.store import APPROVALS, FREEZE, read_approvals, read_freeze, read_rules
from core.approval.values import Rules, Signature, Signer, Statement
from core.cluster.values import LiveObjects, Unreadable
from core.model.keys import Json
from core.records.inventory import Inventory
from core.records.run_record import latest_run


def approvers_in_force(rules: Rules, recorded: Rules) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*recorded.approvers, *rules.approvers)))


async def read_approval_state(
    records: LiveObjects, inventory: Inventory, rules: Rules, now: float
) -> ApprovalState:
    inventory_ref, unread = inventory.inventory_ref, []

    def record(part: str) -> Json | None:
        # A role that names each record that it may read was written without these two.
        if isinstance(live := records.objects[inventory_ref.key(part)], Unreadable):
            unread.append(f"the project's {part} cannot be read: {live.reason}")
        return records.found(inventory_ref.key(part))

    recorded = read_rules(inventory.lineage.rules, inventory_ref.inventory_key)
    approvers = approvers_in_force(rules, recorded)
    approvals = read_approvals(record(APPROVALS) if approvers else None)
    after_run = latest_run(records.found(inventory_ref.key("run"))) if approvers else ""
    unused = [each for each in approvals.signatures if each.statement.after_run == after_run]
    request = approvals.request
    return ApprovalState(
        now,
        recorded,
        after_run,
        await asyncio.to_thread(_verified, unused, approvers) if unused else (),
        request if request and now < request.expires else None,
        read_freeze(record(FREEZE)),
        tuple(unread),
    )


def _verified(
    signatures: list[Signature], approvers: tuple[str, ...]
) -> tuple[tuple[Statement, Signer], ...]:
    signers = ((each.statement, signer_of(each, approvers)) for each in signatures)
    return tuple((statement, signer) for statement, signer in signers if signer)
