"""What a project's records say of the content that Git has now. Every watcher reads the same."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from core.approval.requirements import refusals
from core.plan.desired.selection import selection_hash
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.records.values import SyncRecord
from core.sync.events import Outcome


def keeps_no_records(seen: Proposal) -> bool:
    """As a project that only declares others: no sync of it writes anything."""
    return seen.observed.inventory.head is None and not (seen.plan.tasks or seen.plan.dangers)


def is_undeployed(seen: Proposal, options: Options) -> bool:
    """Whether no sync of this content, or of this part of it, has succeeded yet."""
    if keeps_no_records(seen):
        return False
    content, lineage = seen.desired.content, seen.observed.inventory.lineage
    part = selection_hash(content, options)
    return content != lineage.content and (part is None or part != lineage.selection)


def failures_of(history: Sequence[SyncRecord], content: str) -> list[SyncRecord]:
    """The latest runs, newest first, as far as they are failures of this content."""

    def failed(record: SyncRecord) -> bool:
        same = record.details is not None and record.details.content == content
        return same and record.outcome is Outcome.FAILED

    return list(takewhile(failed, history))


def obstacle_to(seen: Proposal) -> str | None:
    plan, held_at = seen.plan, seen.observed.inventory.lineage.held_at
    if held_at is not None and held_at == plan.revision.commit:
        return f"held by a rollback until the ref moves from {held_at[:7]}"
    if plan.dangers:
        return f"halted: {plan.dangers[0]}. If so meant, run `sync --allow-dangerous` once"
    return next((f"refused: {why}" for why in refusals(plan, waits=True, watching=True)), None)
