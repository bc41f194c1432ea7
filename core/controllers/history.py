"""One history of a project's runs: the controller's own, and those that it was asked for here."""

from __future__ import annotations

from collections.abc import Sequence

from core.controllers.values import Controlled
from core.model.structs import replace
from core.records.values import SyncRecord

_CLOCK_SECONDS = 2.0  # the controller rounds its times


def joined_history(controlled: Controlled, ours: Sequence[SyncRecord]) -> tuple[SyncRecord, ...]:
    """Newest first. A run that both know of is told by our record, which has its signers."""

    def is_ours(theirs: SyncRecord) -> bool:
        return any(
            (each.commit == theirs.commit and theirs.who in (each.who, controlled.tool_name))
            and each.started - _CLOCK_SECONDS <= theirs.started <= each.finished
            for each in ours
        )

    if not ours:
        return controlled.history
    others = (each for each in controlled.history if not is_ours(each))
    runs = sorted((*others, *ours), key=lambda each: each.started)
    return tuple(replace(each, number=n) for n, each in enumerate(runs, 1))[::-1]
