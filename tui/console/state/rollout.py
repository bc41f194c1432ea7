"""A sync of several projects, as the home screen shows it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from core.model.text import counted, some_of
from core.sync.events import Outcome
from tui.console.state.project import ProjectState
from tui.presentation.signs import Look

if TYPE_CHECKING:
    from core.operations.rollout.selected import SelectedRun


class RolloutState:
    def __init__(self, run: SelectedRun) -> None:
        self.run = run
        self.announced: Look | None = None

    @property
    def is_running(self) -> bool:
        return self.run.went_well is None

    def mark_turns(self, projects: Sequence[ProjectState]) -> None:
        for each in projects:
            waits = each.project in self.run.syncs and each.project not in self.run.runs
            note = self.run.notes.get(each.project, "")
            each.status.turn = ("· queued" if self.is_running else "^ not synced") * waits
            each.status.turn_note = note if waits or self.is_running else ""

    def count(self, *outcomes: Outcome) -> int:
        endings = (run.finished for run in self.run.runs.values())
        return sum(ending is not None and ending.outcome in outcomes for ending in endings)

    @property
    def look(self) -> Look:
        if self.run.paused:
            stage, contexts = self.run.paused
            return Look("!", f"paused before stage {stage}: {some_of(contexts, 3)}", "warning")
        if self.is_running:
            return Look("~", "syncing", "busy")
        return Look("=", "synced", "good") if self.run.went_well else Look("!", "stopped", "bad")

    def __str__(self) -> str:
        total, good = len(self.run.syncs), self.count(Outcome.SUCCEEDED)
        bad = self.count(*Outcome) - good
        parts = [f"{good} of {counted(total, 'project')} done", f"{bad} failed" * bool(bad)]
        return ", ".join(filter(None, [*parts, self.run.notes.get(None)]))
