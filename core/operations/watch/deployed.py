"""What a project's records say of the content that Git has now. Every watcher reads the same."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from core.approval.requirements import refusals
from core.model.errors import ClusterError
from core.model.structs import replace
from core.plan.desired.selection import selection_hash
from core.plan.generated import only_regenerates
from core.plan.proposal import Proposal
from core.plan.values import APPLYING, Action, Options, Work
from core.records.history import read_history
from core.records.recipe import read_recipe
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


def records_lag(seen: Proposal, history: Sequence[SyncRecord]) -> bool:
    """Whether a sync that changes no object would record more than another commit."""
    lineage, inputs = seen.observed.inventory.lineage, seen.desired.inputs
    then, now = read_recipe(lineage.recipe), inputs.recipe
    if then is None or now is None or lineage.held_at:
        return True
    rules = seen.observed.approval_state.rules.to_record.annotations()
    return (
        not now.is_same_as(replace(then, source_commit=now.source_commit))
        or rules != (lineage.rules, lineage.rules_from)
        or not all(run.restorable and run.outcome is Outcome.SUCCEEDED for run in history[:1])
    )


def failures_of(history: Sequence[SyncRecord], content: str) -> list[SyncRecord]:
    """The latest runs, newest first, as far as they are failures of this content."""

    def failed(record: SyncRecord) -> bool:
        same = record.details is not None and record.details.content == content
        return same and record.outcome is Outcome.FAILED

    return list(takewhile(failed, history))


def obstacle_to(seen: Proposal) -> str | None:
    plan, held_at = seen.plan, seen.observed.inventory.lineage.held_at
    if held_at is not None and _is_at(seen, held_at):
        return f"held by a rollback until the ref moves from {held_at[:7]}"
    if aborted := _aborted(seen):
        return f"{aborted.message}; it waits for a new commit, or for a sync by hand"
    if own := seen.observed.control.own:
        return f"left to {own}"
    if (found := seen.desired.inputs.config.found) and found.is_manual:
        return "left to a person: its Application has no automatic sync"
    if plan.dangers:
        return f"halted: {plan.dangers[0]}. If so meant, run `sync --allow-dangerous` once"
    return next((f"refused: {why}" for why in refusals(plan, waits=True, watching=True)), None)


def waits_its_turn(seen: Proposal, options: Options) -> bool:
    """All but drift does: new content, new settings, and any prune."""
    then, now = read_recipe(seen.observed.inventory.lineage.recipe), seen.desired.inputs.recipe
    has_new_settings = then is not None and now is not None and then.settings != now.settings
    return is_undeployed(seen, options) or has_new_settings or bool(seen.plan.counts[Action.PRUNE])


def work_to_do(seen: Proposal, options: Options) -> frozenset[Work]:
    """A value that a chart makes up anew in each render is no drift."""
    plan = seen.plan
    writing = [task for task in plan.tasks if task.action in (*APPLYING, Action.PRUNE)]
    is_noise = not is_undeployed(seen, options) and all(map(only_regenerates, writing))
    return plan.work - {Work.OBJECTS} if is_noise else plan.work


def _is_at(seen: Proposal, held_at: str) -> bool:
    """An earlier release recorded the project's commit alone."""
    return (seen.desired.inputs.position or "").startswith(held_at)


def _aborted(seen: Proposal) -> SyncRecord | None:
    """The latest run, if somebody ended it for good and Git is still where it was."""
    observed = seen.observed
    with suppress(ClusterError):
        for last in read_history(observed.history_record)[:1]:
            same = (
                last.commit == seen.plan.revision.commit
                and last.details is not None
                and last.details.content == seen.desired.content
            )
            if same and last.outcome is Outcome.ABORTED and observed.unfinished_run is None:
                return last
    return None
