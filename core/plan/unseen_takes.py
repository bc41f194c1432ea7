"""Where not every kind could be listed, a delete may take more than its plan shows."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from core.model.keys import Json, dig
from core.model.kinds import (
    CLAIM,
    DANGEROUS,
    JOB,
    POD,
    SERVICE,
    WORKLOADS,
    is_custom,
    was_run_as_hook,
)
from core.plan.values import Action, Taken, Task

# Kubernetes' own controllers make objects for these, or remove some with them.
_HAVE_DEPENDANTS = {
    *(*WORKLOADS, *DANGEROUS, JOB, POD, SERVICE, ("", "ServiceAccount")),
    *(("batch", "CronJob"), ("apps", "ReplicaSet"), ("", "ReplicationController")),
}


class Doubt(NamedTuple):
    """A list that failed."""

    reason: str
    lasting: bool  # as for want of rights; else it may work next time
    group_kind: tuple[str, str] | None = None  # None: a whole API group does not answer


class Remedy(Enum):
    HOLD = auto()
    ORPHAN = auto()  # it is deleted so that whatever it may own stays
    NOTE = auto()  # all that it is known to own is derived, and must go with it


def weigh_doubts(
    task: Task, live: Json | None, takes: Sequence[Taken], doubts: Sequence[Doubt]
) -> tuple[Doubt, Remedy]:
    """The doubt that matters most, and what to do about it."""
    if dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
        for doubt in doubts:
            if doubt.group_kind == CLAIM:
                return doubt, Remedy.HOLD
    doubt = min(doubts, key=lambda each: each.lasting)
    if task.action is Action.HOOK and was_run_as_hook(live):
        return doubt, Remedy.NOTE  # what it owns was made for one run
    if not doubt.lasting or is_custom(task.key) or not all(taken.derived for taken in takes):
        return doubt, Remedy.HOLD
    if takes or task.key.group_kind in _HAVE_DEPENDANTS:
        return doubt, Remedy.NOTE
    return doubt, Remedy.ORPHAN
