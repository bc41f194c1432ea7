"""Every project in one table, the worst first, under totals."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import ProgressBar

from core.health.values import HealthState
from core.model.errors import ClusterError
from core.model.text import counted, some_of
from core.operations.operation import Approval
from core.operations.rollout.selected import SelectedSync
from core.plan.values import Options
from core.sync.events import Outcome
from tui.console.actions import Action
from tui.console.last_seen import LastSeen
from tui.console.screens.dialogs.selected import SelectedDialog
from tui.console.screens.dialogs.sync import Scope, SyncDialog
from tui.console.screens.project_actions import ProjectActionsScreen
from tui.console.state.console import ConsoleState
from tui.console.state.project import ProjectState
from tui.console.state.rollout import RolloutState
from tui.console.text import header
from tui.console.text.bars import rule
from tui.console.text.preview import preview
from tui.console.text.project_rows import details, overall, totals
from tui.console.text.summary import config_trouble
from tui.console.widgets.lines import Lines
from tui.console.widgets.projects import ProjectsTable
from tui.presentation.lines import BLANK, Line, joined, spread

# These open the project under the cursor, and go on there.
_IN_THE_PROJECT = ("compare_commit", "compare_environment")
_TALL = 34
_OTHER_ROWS = 6  # the header, the titles, the rule, the footer, and one to spare


class HomeScreen(ProjectActionsScreen):
    def __init__(self, state: ConsoleState) -> None:
        super().__init__(state)
        self.table = ProjectsTable()
        self._details = Lines("details")
        self._rollout_row, self._rollout_text = Horizontal(id="rollout"), Lines("rollout-text")
        self._progress = ProgressBar(1, show_eta=False, show_percentage=False)
        self._preview: list[Line] = []
        self._preview_seen = LastSeen()

    def compose_body(self) -> ComposeResult:
        with self._rollout_row:
            yield from (self._progress, self._rollout_text)
        yield from (self.table, self._details)

    def targets(self) -> list[ProjectState]:
        return [
            each for each in self.state.projects if each in self.table.selected
        ] or super().targets()

    def review(self, options: Options) -> None:
        targets, workspace = self.targets(), self.state.workspace
        if len(targets) == 1 or workspace is None:
            self.app.push_screen(SyncDialog(targets[0], options, Scope()))
        elif self.state.live_rollout:
            self.state.say("Another sync of several projects is under way.")
        else:
            self.app.push_screen(SelectedDialog(workspace, targets, options, self._begin))

    def _begin(self, selected: SelectedSync, approval: Approval) -> None:
        run = selected.run(approval, self.state.began, self.host.changed)
        self.state.rollout = RolloutState(run)
        self.table.selected.clear()

    def _show_rollout(self) -> None:
        rollout = self.state.rollout
        self._rollout_row.display = rollout is not None
        if rollout:
            look = rollout.look
            self._progress.update(total=len(rollout.run.syncs), progress=rollout.count(*Outcome))
            headline = (f" {look.sign} {look.word.capitalize()}", f"title {look.role}")
            self._rollout_text.show([[headline, (f"  {rollout}", "")]])

    def at_hand(self) -> ProjectState | None:
        return self.table.current

    def guidance(self) -> str:
        statuses = [each.status for each in self.state.projects]
        return self.state.guide.hint_at_home(statuses) if self.state.guide else ""

    def header(self, width: int) -> list[Line]:
        state, statuses = self.state, [each.status for each in self.state.projects]
        banner = header.banner_in(state.banner, width // 3) if state.banner else BLANK
        contexts = list(dict.fromkeys(each.view.context for each in statuses if each.view.context))
        where = some_of(contexts, 1) if len(contexts) < 2 else counted(len(contexts), "cluster")
        protected = any(each.view.protected for each in statuses)
        left = [
            [(f" {counted(len(statuses), 'project')}", "title")],
            [(f" {where} PROTECTED ", "alarm")] if protected else [("→ ", "dim"), (where, "title")],
            overall(self.table.troubles, are_all=state.config_error is None),
        ]
        fault = "some not listed" if isinstance(state.config_error, ClusterError) else "bad config"
        right = [
            [(fault, "bad")] if state.config_error else BLANK,
            banner if width >= 120 else BLANK,
            header.freshness(min(statuses, key=header.liveness), brief=width < 100),
        ]
        freezes = sum(bool(each.freeze) for each in statuses)
        second = [(" ", ""), *totals(self.table.troubles, freezes, width - 2)]
        room = width - sum(len(text) for text, _ in second)
        aside = banner if width < 120 and room > width // 3 + 2 else BLANK
        return [spread(joined(left), joined(right), width - 1), spread(second, aside, width - 1)]

    def redraw_body(self) -> None:
        width, height = self.app.size
        projects = self.state.projects
        self._show_rollout()
        self.table.chosen = self.state.last_opened or self.table.chosen
        self.state.last_opened = None
        self.table.selected.difference_update(self.state.running)
        self.table.show_projects(projects, width)
        taken = _OTHER_ROWS + len(projects) + bool(self.state.rollout) + bool(self.state.guide)
        rows = max(5 if height >= _TALL else 3, height - taken)
        self._details.show(self._about(width, rows))
        if not self.is_typing:
            self.set_focus(self.table, scroll_visible=False)

    def _about(self, width: int, rows: int) -> list[Line]:
        table = self.table
        facts = [
            [(f"/{table.filter}", "accent"), (f" {len(table.listed)} match", "dim")]
            * bool(table.filter),
            [(f"{len(table.selected)} selected", "accent")] * bool(table.selected),
            [(table.order, "dim")],
        ]
        lines: list[Line] = [[("Nothing matches. Esc clears the filter.", "dim")]]
        if error := self.state.config_error:
            lines = [line for line in config_trouble(error, False, width - 2) if line]
        elif table.current:
            status = table.current.status
            lines = details(status, width - 2)
            size = width - 2, rows - len(lines)
            if self._preview_seen.changed(status.view, status.listed, status.link, *size):
                self._preview = preview(status, *size)
            lines += self._preview
        padded = [[(" ", ""), *line] for line in [*lines, *[BLANK] * rows][:rows]]
        return [rule(joined(facts, ", "), width), *padded]

    def hinted(self) -> dict[str, str]:
        wanted = (
            "open continue approve abort unhealthy sync select filter sort rollback freeze palette"
        )
        return dict.fromkeys(wanted.split(), "")

    def hindrance(self, id: str) -> str | None:
        if id == "unhealthy" and not self.state.next_unhealthy(None):
            return "No project is known to be unhealthy."
        if id == "open" and not self.table.current:
            return "There is no project here."
        return super().hindrance(id)

    def not_here(self, action: Action) -> None:
        if self.table.current and (action.group == "Panes" or action.id in _IN_THE_PROJECT):
            self.state.open(self.table.current, then=action.id)
        elif self.table.current:
            self.state.say(f"Open a project first, with {self.state.keys['open']}.")

    def on_data_table_row_selected(self) -> None:
        self.state.open(self.table.current)
        self.host.redraw()

    def on_data_table_row_highlighted(self) -> None:
        """A click has moved the table's cursor."""
        table, row = self.table, self.table.cursor_row
        if row < len(table.listed) and table.listed[row] is not table.current:
            table.chosen = table.listed[row]
            self.redraw()

    def action_open(self) -> None:
        self.state.open(self.target)

    def action_to_pane(self) -> None:
        self.state.open(self.table.current)

    def action_rollback(self) -> None:
        self.state.open(self.target, then="rollback")

    def action_unhealthy(self) -> None:
        current = self.table.current
        is_it = current and current.status.worst_health is HealthState.DEGRADED
        self.state.open(current if is_it else self.state.next_unhealthy(None), then="unhealthy")

    def action_refresh(self) -> None:
        for each in self.state.projects:
            each.project.refresh()
        self.state.say("Reading Git and the cluster again.")

    def move(self, by: int) -> None:
        self.table.move(by)

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.app.size.height - 10))

    def action_back(self) -> None:
        if self.table.filter:
            self.table.set_filter("")
        elif self.table.selected:
            self.table.selected.clear()
        elif self.state.rollout and not self.state.live_rollout:
            self.state.forget_rollout()

    def action_select(self) -> None:
        if current := self.table.current:
            self.table.selected ^= {current}
            self.table.move(1)

    def action_select_all(self) -> None:
        listed, selected = set(self.table.listed), self.table.selected
        self.table.selected = set() if listed <= selected else selected | listed

    def action_filter(self) -> None:
        self.start_typing("filter /", self.table.set_filter)

    def action_sort(self) -> None:
        self.table.next_order()

    def action_copy(self) -> None:
        current = self.table.current
        self.copy(current.status.view.name if current else "")
