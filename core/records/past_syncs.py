"""What a project's history, newest first, says about a commit or an object."""

from __future__ import annotations

from collections.abc import Sequence

from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.plan.values import Rollback
from core.records.values import SyncRecord
from core.sync.events import Outcome


def _applying(history: Sequence[SyncRecord]) -> list[SyncRecord]:
    return [
        r for r in history if r.what not in ("prune", "retire") and r.outcome is not Outcome.REFUSED
    ]


def rollback_of(
    history: Sequence[SyncRecord], commit: str | None, content: str, held_at: str | None
) -> Rollback | None:
    """The rollback that undid this commit, or the same objects under another, unless they were
    synced again since. `held_at` is the commit that Git was at during the last rollback."""

    def same(record: SyncRecord) -> bool:
        same_commit = commit is not None and record.commit == commit
        return same_commit or (record.details is not None and record.details.content == content)

    runs = _applying(history)
    for n, record in enumerate(runs):
        if same(record) and record.outcome is Outcome.SUCCEEDED and not record.partial:
            return None
        if record.what == "rollback" and not same(record):
            earlier = runs[n + 1 :]
            target = next((m for m, r in enumerate(earlier) if r.commit == record.commit), 1)
            if any(map(same, earlier[:target])) or commit in (held_at or "").split():
                return Rollback(record.who, record.started, record.commit)
    return None


def last_to_touch(history: Sequence[SyncRecord], key: ObjectKey) -> tuple[SyncRecord, bool] | None:
    """The last run that wrote the object, and True; or the last that may have, and False."""
    for record in _applying(history):
        details = record.details
        if details and any(key == touched for _, touched in details.touched):
            return record, True
        if details is None or details.unlisted != 0:
            return record, False
    return None


def one_before(history: Sequence[SyncRecord], record: SyncRecord) -> SyncRecord | None:
    """The run before it that applied a commit."""
    return next((r for r in _applying(history) if r.number < record.number and r.commit), None)


def rollback_target(history: Sequence[SyncRecord]) -> SyncRecord:
    """The last run that synced, whole and with success, a state other than the one now applied."""
    applied = [record for record in _applying(history) if record.commit]
    for record in applied[1:]:
        if _is_whole(record) and not (applied[0].restorable and _same_state(record, applied[0])):
            return record
    raise GitopsError("the history holds no earlier revision to restore; name one with --to")


def last_good_before(history: Sequence[SyncRecord], unfinished: str | None) -> SyncRecord | None:
    """As `rollback_target`, while a run of that commit has not ended and so is not recorded."""
    good = (record for record in _applying(history) if record.commit and _is_whole(record))
    return next((record for record in good if record.commit != unfinished), None)


def run_of_commit(history: Sequence[SyncRecord], commit: str) -> SyncRecord | None:
    """The latest run of that commit, be it the project's or its config's. A success comes first."""
    runs = [record for record in _applying(history) if record.restorable]
    found = [record for record in runs if record.commit == commit] or [
        record for record in runs if record.recipe and record.recipe.source_commit == commit
    ]
    return max(found, key=_is_whole, default=None)


def _is_whole(record: SyncRecord) -> bool:
    return record.outcome is Outcome.SUCCEEDED and record.restorable and not record.partial


def _same_state(one: SyncRecord, other: SyncRecord) -> bool:
    """One commit gives other objects with other values, or with a config that lies elsewhere."""
    told = one.recipe and other.recipe and one.details and other.details
    contents = {each.details.content for each in (one, other) if each.details}
    return one.commit == other.commit and not (told and len(contents) > 1)
