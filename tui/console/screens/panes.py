"""One project's objects and the panes beside them, and where each goes."""

from __future__ import annotations

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Tab, Tabs

from core.health.values import HealthState
from tui.console.screens.dialogs.sync import Scope
from tui.console.screens.project_actions import ProjectActionsScreen
from tui.console.state.console import ConsoleState
from tui.console.state.project import ProjectState
from tui.console.text import header
from tui.console.widgets.diff import DiffPane
from tui.console.widgets.events import EventsPane
from tui.console.widgets.history import HistoryPane
from tui.console.widgets.hooks import HooksPane
from tui.console.widgets.jenkins import JenkinsPane
from tui.console.widgets.lines import Lines
from tui.console.widgets.live import LivePane
from tui.console.widgets.logs import LogsPane
from tui.console.widgets.objects import ObjectsPane
from tui.console.widgets.plan import PlanPane
from tui.console.widgets.views import ListView, View
from tui.console.widgets.waves import WavesPane
from tui.presentation.lines import Line

_NARROW = 70  # below it, the list and the pane take turns
_SHARED_FROM = 100  # below it, a pane that has the focus has the whole width
_ROOMY = (120, 34)  # from here on, two more panes show below the one in front


class PanesScreen(ProjectActionsScreen):
    def __init__(self, state: ConsoleState, project: ProjectState) -> None:
        super().__init__(state)
        self.project = project
        self.status = status = project.status
        self.objects = ObjectsPane(status)
        self.diff = DiffPane(status, self.objects, project.project)
        self.waves = WavesPane(status, project.hook_logs)
        self.hooks = HooksPane(status, project.hook_logs)
        self.events = EventsPane(status)
        self.jenkins = JenkinsPane(status)
        self.history = HistoryPane(status)
        self.logs = LogsPane(status, self.objects, project.project)
        self.live = LivePane(status, self.objects, project.project)
        self.plan = PlanPane(status, lambda: self.diff.style, project.project.inspector.explain)
        # To add a pane: list it here, and give it an action with its title in lower case.
        self.panes: tuple[View, ...] = (
            *(self.diff, self.waves, self.hooks, self.events, self.jenkins),
            *(self.history, self.logs, self.live, self.plan),
        )
        self.pane: View = self.waves if status.running else self.diff  # the one in front
        self.pane_focused = self.zoomed = False
        self._own_run = status.own_run
        self._arranged: tuple[int, bool, tuple[View, ...]] | None = None
        self._tabs = Tabs(*(Tab(self._label(pane), id=f"tab-{pane.id}") for pane in self.panes))
        self._tabs.can_focus = False
        self._list, self._pane_grid = Vertical(id="list"), Container(*self.panes, id="panes")
        self._footnote = Lines("footnote")

    def _label(self, pane: View) -> Content:
        id = pane.title.lower()
        key = self.state.keys[id] if self.state.keymap[id] else ":"
        return Content.assemble((key, "bold"), f" {pane.title}")

    def compose_body(self) -> ComposeResult:
        yield self._tabs
        with Horizontal(id="body"):
            with self._list:
                yield from (self.objects, self._footnote)
            yield self._pane_grid

    def at_hand(self) -> ProjectState:
        return self.project

    def scope(self) -> Scope:
        return Scope(self.objects.chosen(), self.objects.matches if self.objects.filter else None)

    @property
    def view(self) -> View:
        """The one that keys go to."""
        return self.pane if self.pane_focused or self.status.listed is None else self.objects

    def show(self, pane: View) -> None:
        self.pane, self.pane_focused = pane, pane.takes_focus or self.zoomed
        if pane is self.jenkins:
            self.project.project.follow_jenkins()
        if isinstance(pane, ListView):
            pane.update()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id == self._tabs.active != f"tab-{self.pane.id}" and self._arranged:
            self.show(next(pane for pane in self.panes if event.tab.id == f"tab-{pane.id}"))
            self.redraw()

    def on_view_clicked(self, event: View.Clicked) -> None:
        self.pane_focused = event.view is not self.objects
        self.pane = event.view if self.pane_focused else self.pane
        self.redraw()

    def header(self, width: int) -> list[Line]:
        place = self.state.place_of(self.project)
        return [
            header.state_row(self.status, width),
            header.run_row(self.status, self.state.banner, place, width),
        ]

    def guidance(self) -> str:
        return self.state.guide.hint(self.status) if self.state.guide else ""

    @property
    def arrangement(self) -> object:
        return self._arranged

    def redraw_body(self) -> None:
        if self._own_run is not self.status.own_run:  # one has just begun
            self._own_run = self.status.own_run
            self.objects.selected.clear()
            self.show(self.waves)
        self.objects.update()
        self._arrange(*self.app.size)
        footnote = self.objects.footnote()
        self._footnote.show([[(" ", ""), *footnote]] if footnote else [])
        if not self.is_typing:
            self.set_focus(self.view, scroll_visible=False)
        self._tabs.set_class(self.view is self.pane, "-in-pane")
        for view in (self.objects, *self.panes):
            if view.display and view.parent and view.parent.display:
                view.redraw()

    def _list_width(self, width: int) -> int:
        """0 when the pane has the whole width."""
        if self.zoomed or self.status.listed is None:
            return 0
        if width < _NARROW or (self.pane_focused and width < _SHARED_FROM):
            return 0 if self.pane_focused else width
        return max(39 if self.objects.shows_tree else 33, min(65, width * 35 // 100 + 6))

    def _panes_below(self) -> Sequence[View]:
        if self.pane not in (self.waves, self.events) and not self.status.running:
            return [self.waves, self.events]
        return [p for p in (self.waves, self.hooks, self.events) if p is not self.pane][:2]

    def _arrange(self, width: int, height: int) -> None:
        left = self._list_width(width)
        roomy = left and width >= _ROOMY[0] and height >= _ROOMY[1] and not self.pane.takes_focus
        in_sight = (self.pane, *(self._panes_below() if roomy else ()))
        self._tabs.set_class(width >= _SHARED_FROM, "-wide")
        if self._arranged == (arranged := (left, left < width, in_sight)):
            return
        self._arranged = arranged
        self._list.display, self._list.styles.width = left > 0, left
        self._pane_grid.display = left < width
        self._list.set_class(left < width, "-beside")
        self._pane_grid.set_class(len(in_sight) > 1, "-three")
        for pane in self.panes:
            pane.display = pane in in_sight
            pane.set_class(pane in in_sight[1:], "-below")
            pane.border_title = Content(f" {self._label(pane).plain} ")
        if len(in_sight) > 1:
            self._pane_grid.sort_children(
                key=lambda pane: in_sight.index(pane) if pane in in_sight else len(in_sight)
            )
        self._tabs.active = f"tab-{self.pane.id}"

    def hinted(self) -> dict[str, str]:
        in_pane = {
            self.diff: "view unfold next edit filter zoom copy back sync",
            self.plan: "next view unfold filter back sync",
            self.logs: "filter filter_logs container save_logs wrap timestamps back copy",
            self.events: "warnings filter open back sync",
            self.jenkins: "restart repair next open back sync",
            self.history: "rollback open back sync",
        }
        home = "back " * self.state.has_home
        wanted = f"dry_run sync prune {home}restart filter select view plan unchanged "
        wanted += "tree logs live edit shell port_forward freeze"
        if self.status.worst_health is HealthState.DEGRADED:
            wanted = f"unhealthy logs rollback {home}live shell sync restart tree filter"
        if self.status.listed is None:
            wanted = f"refresh {home}"
        elif self.view is not self.objects:
            wanted = in_pane.get(self.pane, "filter zoom copy back")
        elif self.pane is self.events:
            wanted = wanted.replace("filter", "warnings filter")
        labels = {"back": "home"} if self.view is self.objects else {"filter": "search"}
        labels |= {"filter_logs": "filter", "save_logs": "save"}
        labels |= {"open": "diff"} if self.view is self.history else {}
        return {id: labels.get(id, "") for id in f"continue approve abort {wanted} palette".split()}
