"""Reads the signatures and the freeze, and verifies the former."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from core.approval.requests import ApprovalState
from core.approval.rules import RulesInForce
from core.approval.signing import signer_of
from core.approval.store import APPROVALS, FREEZE, read_approvals, read_cluster_freeze, read_freeze
from core.approval.values import Freeze, Signature, Signer, Statement
from core.cluster.values import LiveObjects, Unreadable
from core.model.keys import Json
from core.records.inventory_ref import InventoryRef
from core.records.run_record import latest_run


async def read_approval_state(
    records: LiveObjects,
    inventory_ref: InventoryRef,
    rules: RulesInForce,
    other_freezes: Iterable[Freeze | None],
    now: float,
) -> ApprovalState:
    unread = []

    def record(part: str) -> Json | None:
        # A role that names each record that it may read was written without these two.
        if isinstance(live := records.objects[inventory_ref.key(part)], Unreadable):
            unread.append(f"the project's {part} cannot be read: {live.reason}")
        return records.found(inventory_ref.key(part))

    approvers = rules.approvers
    approvals = read_approvals(record(APPROVALS) if approvers else None)
    after_run = latest_run(records.found(inventory_ref.key("run"))) if approvers else ""
    unused = [each for each in approvals.signatures if each.statement.after_run == after_run]
    request, frozen = approvals.request, record(FREEZE)
    return ApprovalState(
        now,
        rules,
        after_run,
        await asyncio.to_thread(_verified, unused, approvers) if unused else (),
        request if request and now < request.expires else None,
        read_freeze(frozen),
        tuple(unread),
        tuple(filter(None, (*other_freezes, read_cluster_freeze(frozen)))),
    )


def _verified(
    signatures: list[Signature], approvers: tuple[str, ...]
) -> tuple[tuple[Statement, Signer], ...]:
    signers = ((each.statement, signer_of(each, approvers)) for each in signatures)
    return tuple((statement, signer) for statement, signer in signers if signer)
