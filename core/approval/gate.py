"""Weighs signatures and freezes. The rules are the stricter of the config's and the recorded."""

from __future__ import annotations

from core.approval.requests import ApprovalState
from core.approval.schedules import next_edge, scheduled_freezes
from core.approval.values import Freeze, Gate, Rules


def weigh_gate(digest: str, rules: Rules, approval_state: ApprovalState) -> Gate:
    now, names, keys = approval_state.now, [], set()
    moments: list[float | None] = [
        approval_state.request.expires if approval_state.request else None
    ]
    for statement, signer in approval_state.signed:
        fits = (statement.digest, statement.after_run) == (digest, approval_state.after_run)
        if fits and now < statement.expires and signer.name not in names and signer.key not in keys:
            names.append(signer.name)
            keys.add(signer.key)
            moments.append(statement.expires)
    freezes = (
        [approval_state.freeze]
        if approval_state.freeze and now < _end_of(approval_state.freeze)
        else []
    )
    for windows in filter(None, dict.fromkeys((rules.freezes, approval_state.recorded.freezes))):
        freezes += scheduled_freezes(windows, now)
        moments.append(next_edge(windows, now))
    moments += (freeze.until for freeze in freezes)
    return Gate(
        needed=max(rules.approvals, approval_state.recorded.approvals),
        signers=tuple(names),
        freeze=max(freezes, key=lambda each: (not each.manual_passes, _end_of(each)), default=None),
        changes_rules=rules != approval_state.recorded,
        holds_until=min((moment for moment in moments if moment and moment > now), default=None),
    )


def rule_notices(rules: Rules, approval_state: ApprovalState) -> list[str]:
    old, changes = approval_state.recorded, []
    if rules.approvals != old.approvals:
        changes.append(f"approvals from {old.approvals} to {rules.approvals}")
    if rules.approvers != old.approvers:
        changes.append("the approvers")
    if rules.freezes != old.freezes:
        changes.append("the freezes")
    notice = f"this plan changes {', '.join(changes)}; until it has run, the stricter rules hold"
    return [*([notice] if changes else []), *approval_state.unread]


def identity_notices(cluster: str, gate: Gate) -> list[str]:
    if not gate.needed or "-" in cluster:  # a UID has dashes, and a certificate's hash has none
        return []
    return [
        "you may not get Namespace kube-system, by which a digest names the cluster; "
        "yours will differ from that of anybody who may"
    ]


def _end_of(freeze: Freeze) -> float:
    return freeze.until or float("inf")
