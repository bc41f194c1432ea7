"""Which revision `rollback` restores when none is named."""

from __future__ import annotations

from collections.abc import Iterable

from core.model.errors import GitopsError
from core.model.events import Outcome
from core.model.view import SyncRecord


def rollback_target(history: Iterable[SyncRecord]) -> str:
    """The last commit that was synced whole before the one now applied. Newest comes first."""
    # A prune records the commit that it read, and applies none of it.
    applied = [record for record in history if record.commit and record.what != "prune"]
    current = applied[0].commit if applied and applied[0].restorable else None
    for record in applied[1:]:
        whole = record.outcome is Outcome.SUCCEEDED and record.restorable and not record.partial
        if whole and record.commit and record.commit != current:
            return record.commit
    raise GitopsError("the history holds no earlier revision to restore; name one with --to")
