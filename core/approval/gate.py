"""Weighs signatures and freezes. Of all the rules in force, the strictest counts."""

from __future__ import annotations

from core.approval.requests import ApprovalState
from core.approval.schedules import next_edge, scheduled_freezes
from core.approval.values import Freeze, Gate


def weigh_gate(digest: str, state: ApprovalState) -> Gate:
    now, rules, names, keys = state.now, state.rules.all, [], set()
    moments: list[float | None] = [state.request.expires if state.request else None]
    for statement, signer in state.signed:
        fits = (statement.digest, statement.after_run) == (digest, state.after_run)
        if fits and now < statement.expires and signer.name not in names and signer.key not in keys:
            names.append(signer.name)
            keys.add(signer.key)
            moments.append(statement.expires)
    by_hand = filter(None, (state.freeze, *state.other_freezes))
    freezes = [each for each in by_hand if now < _end_of(each)]
    for windows in filter(None, dict.fromkeys(each.freezes for each in rules)):
        freezes += scheduled_freezes(windows, now)
        moments.append(next_edge(windows, now))
    moments += (freeze.until for freeze in freezes)
    return Gate(
        needed=max(each.approvals for each in rules),
        signers=tuple(names),
        freeze=max(freezes, key=lambda each: (not each.manual_passes, _end_of(each)), default=None),
        changes_rules=state.rules.change is not None,
        protected=any(each.protected for each in rules),
        holds_until=min((moment for moment in moments if moment and moment > now), default=None),
    )


def rule_notices(state: ApprovalState) -> list[str]:
    old, rules, changes = state.rules.recorded, state.rules.to_record.rules, []
    if rules.approvals != old.approvals:
        changes.append(f"approvals from {old.approvals} to {rules.approvals}")
    if rules.approvers != old.approvers:
        changes.append("the approvers")
    if rules.freezes != old.freezes:
        changes.append("the freezes")
    if old.protected and not rules.protected:
        changes.append("the protection")
    notice = f"this plan changes {', '.join(changes)}; until it has run, the stricter rules hold"
    return [*([notice] if changes else []), *state.unread]


def identity_notices(cluster: str, gate: Gate) -> list[str]:
    if not gate.needed or "-" in cluster:  # a UID has dashes, and a certificate's hash has none
        return []
    return [
        "you may not get Namespace kube-system, by which a digest names the cluster; "
        "yours will differ from that of anybody who may"
    ]


def _end_of(freeze: Freeze) -> float:
    return freeze.until or float("inf")
