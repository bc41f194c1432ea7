"""Kubernetes Events of the project's objects and their pods."""

from __future__ import annotations

from collections.abc import Hashable

from core.session.values import ClusterEvent
from tui.console.last_seen import LastSeen
from tui.console.state.project_status import ProjectStatus
from tui.console.widgets.views import ListView
from tui.presentation.lines import Line, prose, spread, width_of
from tui.presentation.times import clock


class EventsPane(ListView[ClusterEvent]):
    title = "Events"

    def __init__(self, status: ProjectStatus) -> None:
        super().__init__()
        self.status = status
        self.warnings_first = False
        self._seen = LastSeen()

    def toggle_order(self) -> None:
        self.warnings_first = not self.warnings_first
        self.cursor = 0

    def update(self) -> None:
        events = self.status.view.events
        if self._seen.changed(events, self.warnings_first):
            if self.cursor == 0:
                self.rows = ()  # at the top, the newest stay in sight
            self.set_rows(sorted(events, key=lambda e: not (self.warnings_first and e.warning)))

    def identity(self, row: ClusterEvent) -> Hashable:
        return row.key, row.reason, row.message

    def is_stop(self, row: ClusterEvent) -> bool:
        return super().is_stop(row) if self.needle else row.warning

    def empty(self, width: int) -> list[Line]:
        if reason := self.status.view.events_unreadable:
            return prose(f"? Events are unknown: {reason}", width, "warning")
        return prose("No recent events for this project's objects.", width, "dim")

    def draw(self, row: ClusterEvent, width: int) -> list[Line]:
        left = [
            (f"! {row.reason}", "warning") if row.warning else (f"· {row.reason}", "accent"),
            (f" x{row.count}" if row.count > 1 else "", "title"),
        ]
        when = [(f" {clock(row.last_seen, self.status.now)}", "dim")]
        about = (f" {row.key.kind} {row.key.name}", "")
        message = prose(row.message.strip(), width, "dim", 2)
        if width_of([*left, about, *when]) <= width:
            return [spread([*left, about], when, width), *message]
        return [spread(left, when, width), *prose(about[0][1:], width, "", 2), *message]
