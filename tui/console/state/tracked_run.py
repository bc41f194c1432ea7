"""This console's own run, as its events arrive."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from core.model.keys import ObjectKey
from core.plan.values import Plan, Step
from core.records.values import SharedRun
from core.sync.events import HookOutput, Notice, RunEvent, RunFinished, RunStarted, TaskProgress
from core.sync.progress import RunProgress
from tui.console.state.log_feed import KEPT_LOG_LINES, log_line


class TrackedRun:
    def __init__(self, started: float, plan: Plan | None, after: float) -> None:
        """A restart has no plan."""
        self.started, self.plan = started, plan
        self.after = after  # a run on record that started later than this is a newer one
        self.recorded = False  # then `after` is its own start, by the cluster's clock
        self.what = plan.what if plan else "run"
        self.progress = RunProgress(plan)
        self.latest: dict[ObjectKey, TaskProgress] = {}  # of objects it touched
        self.logs: dict[tuple[Step, ObjectKey], deque[str]] = {}
        self.notices: list[str] = []
        self.finished: RunFinished | None = None
        self.ended: float | None = None
        self.seen = 0  # events read so far
        self._shared: SharedRun | None = None

    @property
    def paused(self) -> Step | None:
        return self.progress.paused

    @property
    def shared(self) -> SharedRun:
        """In the form in which other people's runs come."""
        if self._shared is None:
            commit, progress = self.plan.revision.commit if self.plan else None, self.progress
            self._shared = SharedRun(
                *("", self.what, commit, self.started, progress.tallies(), progress.current),
                alive=self.finished is None,
                paused=progress.paused,
            )
        return self._shared

    def read(self, events: Sequence[RunEvent], now: float) -> None:
        for event in events[self.seen :]:
            self._shared = None
            self.progress.note(event, now)
            self._note(event, now)
        self.seen = len(events)

    def _note(self, event: RunEvent, now: float) -> None:
        match event:
            case RunStarted(what):
                self.what = what
            case TaskProgress(_, key, quiet=True):
                self.latest.pop(key, None)
            case TaskProgress(_, key):
                self.latest[key] = event
            case HookOutput(step, key, lines):
                log = self.logs.setdefault((step, key), deque(maxlen=KEPT_LOG_LINES))
                log.extend(map(log_line, lines))
            case Notice(message):
                self.notices.append(message)
            case RunFinished():
                self.finished, self.ended = event, now
