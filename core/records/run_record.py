"""A run's progress, kept in the cluster for other consoles and for the run after a kill."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict

from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.plan.values import Phase, Step
from core.records.inventory_ref import require_readable_format
from core.records.values import SharedRun, SharedTask, StepTally, SyncDetails, SyncRecord
from core.sync.events import Outcome

# A runner that has not been heard of for this long is taken for dead.
LEASE_SECONDS = 15


class HookRecord(Struct):
    name: str
    uid: str
    since: str  # the resourceVersion of its creation
    succeeded: bool = False


class StepDetails(Struct):
    tasks: tuple[SharedTask, ...] = ()
    started: float | None = None
    ended: float | None = None


class RunDetails(Struct):
    """For watchers alone. It has a key of its own, since the first release rejects a new field."""

    steps: list[StepDetails] = field(default_factory=list)
    paused: Step | None = None


class RunRecord(Struct):
    id: str  # a resumed run keeps the id, and so finds its hooks
    who: str
    what: str
    commit: str | None
    content: str
    started: float
    heartbeat: float = 0.0
    finished: bool = False
    current: int | None = None
    # Phase, wave, total, done, and what is waited for.
    steps: list[tuple[str, int, int, int, str]] = field(default_factory=list)
    hooks: dict[str, HookRecord] = field(default_factory=dict)

    def shared(self, now: float) -> SharedRun:
        steps = tuple(
            StepTally(Step(Phase(phase), wave), total, done, waiting_for)
            for phase, wave, total, done, waiting_for in self.steps
        )
        current = None if self.current is None else steps[self.current].step
        alive = now < self.heartbeat + LEASE_SECONDS
        return SharedRun(self.who, self.what, self.commit, self.started, steps, current, alive)

    def ended_by_another(self, when: float, outcome: Outcome, message: str) -> SyncRecord:
        """For the history, when its runner is dead and what it wrote is not known."""
        return SyncRecord(
            number=0,
            what=self.what,
            who=self.who,
            started=self.started,
            finished=when,
            outcome=outcome,
            message=message,
            commit=self.commit,
            ref=None,
            restorable=False,
            partial=False,
            counts={},
            details=SyncDetails(self.content),
        )


def unfinished_run(live: Json | None) -> RunRecord | None:
    record = _read(live)
    return None if record is None or record.finished else record


def watched_run(live: Json | None, now: float) -> tuple[SharedRun | None, SharedRun | None]:
    """The latest run with its details: first if it is unfinished, second if it has ended."""
    if (record := _read(live)) is None:
        return None, None
    run = record.shared(now)
    with contextlib.suppress(msgspec.DecodeError, ValueError):
        details = msgspec.json.decode(dig(live, "data", "details") or "", type=RunDetails)
        steps = (replace(a, **asdict(b)) for a, b in zip(run.steps, details.steps, strict=True))
        run = replace(run, steps=tuple(steps), paused=details.paused)
    return (None, replace(run, alive=False, paused=None)) if record.finished else (run, None)


def _read(live: Json | None) -> RunRecord | None:
    if live is None:
        return None
    require_readable_format(live)
    try:
        record = msgspec.json.decode(dig(live, "data", "run") or "", type=RunRecord)
        record.shared(0)
    except (msgspec.DecodeError, ValueError, IndexError):
        raise ClusterError(
            f"{ObjectKey.of(live)} is damaged; delete it, and the next sync runs all hooks anew"
        ) from None
    return record


def hook_slot(phase: str, key: Iterable[str]) -> str:
    """A hook's key in `RunRecord.hooks`."""
    return "/".join((phase, *key))


def latest_run(live: Json | None) -> str:
    """A name that every run changes, a resumed one too."""
    record = _read(live)
    return f"{record.id} {record.started!r}" if record else "none"


def content_of_run(live: Json | None) -> str | None:
    """The hash of what the latest run deploys."""
    record = _read(live)
    return record.content if record else None
