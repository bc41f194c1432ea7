"""A run's progress, kept in the cluster for other consoles and for the run after a kill."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from core.model.errors import ClusterError
from core.model.home import require_readable_format
from core.model.keys import Json, ObjectKey, dig
from core.model.plan import Phase, Step
from core.model.view import SharedRun, StepTally

# A runner that has not been heard of for this long is taken for dead.
LEASE_SECONDS = 15


@dataclass
class HookRecord:
    name: str
    uid: str
    since: str  # the resourceVersion of its creation
    succeeded: bool = False


@dataclass
class RunRecord:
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


def unfinished_run(live: Json | None) -> RunRecord | None:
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
    return None if record.finished else record


def hook_slot(phase: str, key: Iterable[str]) -> str:
    """A hook's key in `RunRecord.hooks`."""
    return "/".join((phase, *key))
