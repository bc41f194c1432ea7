"""The screen of one project: what each key does there."""

from __future__ import annotations

from functools import partial

from core.model.errors import GitopsError
from core.model.kinds import WORKLOADS
from core.operations.rollback import last_good
from core.sync.events import Outcome
from tui.console.screens.dialogs.dialog import TextDialog
from tui.console.screens.dialogs.environments import commit_picker, environment_picker
from tui.console.screens.dialogs.past_sync import PastSyncDialog
from tui.console.screens.dialogs.picker import Picker, entry
from tui.console.screens.dialogs.restart import JenkinsDialog, RestartDialog
from tui.console.screens.dialogs.rollback import RollbackDialog
from tui.console.screens.outside import OutsideScreen
from tui.console.text.history_lines import why_not_restorable
from tui.console.text.object_rows import Fold
from tui.console.widgets.views import FAR, ListView
from tui.presentation.lines import prose


class ProjectScreen(OutsideScreen):
    _sought_cause = False

    def redraw(self) -> None:
        super().redraw()
        # The action of a key that was pressed at home waits until there is something to act on.
        if self.state.on_opening and self.state.opened is self.project:
            action, self.state.on_opening = self.state.on_opening, None
            self.call_later(self.action_do, action)

    def hindrance(self, id: str) -> str | None:
        if id in ("next_project", "previous_project") and len(self.state.projects) < 2:
            return "There is only one project."
        return super().hindrance(id)

    def action_restart(self) -> None:
        key = self.objects.key
        controllers = self.status.jenkins.controllers if self.status.jenkins else ()
        if self.view is self.jenkins:
            if finding := self.jenkins.finding:
                self.app.push_screen(JenkinsDialog(self.project, finding.controller))
            else:
                self.state.say("There is no Jenkins controller to restart.")
        elif key and (key.kind == "Jenkins" or any(key == found.key for found in controllers)):
            self.app.push_screen(JenkinsDialog(self.project, key))
        elif key and key.group_kind in WORKLOADS:
            self.app.push_screen(RestartDialog(self.project, key))
        else:
            self.state.say("Only a Deployment, StatefulSet, DaemonSet or Jenkins can be restarted.")

    def action_repair(self) -> None:
        finding = self.jenkins.finding if self.pane is self.jenkins else None
        if finding and finding.check and finding.check.repairable:
            self.app.push_screen(JenkinsDialog(self.project, finding.controller, finding.check.id))
        else:
            self.state.say("Choose a Jenkins check that offers a repair.")

    def action_rollback(self) -> None:
        record = self.history.current if self.pane is self.history else None
        if record is None:
            self.show(self.history)
            key = self.state.keys["rollback"]
            if good := last_good(self.status.view):
                self.history.go_to(good)
                self.state.say(f"#{good.number} is the last good sync. {key} goes back to it.")
            else:
                self.state.say(
                    f"No earlier sync succeeded. Choose one, then press {key}.", "warning"
                )
        elif not record.restorable or record.commit is None:
            self.state.say(
                f"That sync cannot be restored: {why_not_restorable(record)}.", "warning"
            )
        else:
            self.app.push_screen(RollbackDialog(self.project, record))

    def action_filter_logs(self) -> None:
        self.show(self.logs)
        self.start_typing("keep lines with &", self.logs.set_filter)

    def action_save_logs(self) -> None:
        self.show(self.logs)
        try:
            self.state.say(f"Saved {self.logs.save()}")
        except GitopsError as error:
            self.state.say(str(error), "warning")

    def action_refresh(self) -> None:
        self.project.project.refresh()
        self.state.say("Reading Git and the cluster again.")

    def move(self, by: int) -> None:
        self.view.move(by)

    def page(self, direction: int) -> None:
        self.view.page(direction)

    def action_scroll_down(self) -> None:
        self.pane.move(3)

    def action_scroll_up(self) -> None:
        self.pane.move(-3)

    def action_next(self, direction: int = 1) -> None:
        """Through the changes of one object, and on to the next object."""
        if self.view.needle or self.pane is not self.diff:
            found = self.view.jump(direction)
        else:
            found = self.diff.jump(direction) or self.objects.jump(direction)
        if not found:
            self.state.say("No match." if self.view.needle else "No further change.")

    def action_previous(self) -> None:
        self.action_next(-1)

    def action_unhealthy(self) -> None:
        """In this project, or else in the next that has one."""
        if keys := self.objects.unhealthy():
            # The cursor may have been on the first all along, with its cause out of sight.
            is_shown = self.objects.key in keys and self.pane is self.diff and self._sought_cause
            after = keys.index(self.objects.key) + 1 if is_shown and self.objects.key else 0
            self.objects.go_to(keys[after % len(keys)])
            self.show(self.diff)
            self.diff.top, self._sought_cause = 0, True
        elif other := self.state.next_unhealthy(self.project):
            self.state.open(other, then="unhealthy")
        else:
            shown = self.status.shown_run
            if shown and shown.ending and shown.ending.outcome is not Outcome.SUCCEEDED:
                self.show(self.waves)
            known = self.status.sees_cluster
            self.state.say("No object is unhealthy." if known else "Health is unknown.")

    def action_to_pane(self) -> None:
        self.pane_focused = True

    def action_to_list(self) -> None:
        self.pane_focused = self.zoomed = False

    def action_open(self) -> None:
        if self.view is self.objects and isinstance(self.objects.current, Fold):
            self.action_unchanged()
        elif self.view is self.jenkins and self.jenkins.on_fold:
            self.jenkins.toggle_fold()
        elif self.view is self.objects:
            self.pane, self.pane_focused = self.diff, True
        elif self.pane is self.history and (record := self.history.current):
            self.app.push_screen(PastSyncDialog(self.project, record, self.diff.style))
        elif isinstance(self.pane, ListView) and (text := self.pane.text()):
            self.app.push_screen(TextDialog(self.pane.title, lambda width: prose(text, width)))

    def action_back(self) -> None:
        """Undoes one thing at a time, the most passing first."""
        if self.view.needle:
            self.view.search("")
        elif self.view is self.logs and self.logs.filter:
            self.logs.set_filter("")
        elif self.zoomed or self.pane_focused:
            self.action_to_list()
            if self.pane is self.plan:  # beside the list, it would say nothing of the cursor
                self.show(self.diff)
        elif self.objects.filter:
            self.objects.set_filter("")
        elif self.objects.selected:
            self.objects.selected.clear()
        elif self.state.has_home:
            self.state.open(None)
        else:
            self.show(self.diff)

    def action_diff(self) -> None:
        self.show(self.diff)

    def action_waves(self) -> None:
        self.show(self.waves)

    def action_hooks(self) -> None:
        self.show(self.hooks)

    def action_events(self) -> None:
        self.show(self.events)

    def action_jenkins(self) -> None:
        self.show(self.jenkins)

    def action_history(self) -> None:
        self.show(self.history)

    def action_logs(self) -> None:
        self.show(self.logs)

    def action_live(self) -> None:
        self.show(self.live)

    def action_plan(self) -> None:
        self.show(self.plan)

    def action_next_pane(self, by: int = 1) -> None:
        self.show(self.panes[(self.panes.index(self.pane) + by) % len(self.panes)])

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.show(self.pane)

    def action_select(self) -> None:
        if self.view is self.objects:
            self.objects.toggle_selected()

    def action_select_all(self) -> None:
        if self.view is self.objects:
            self.objects.select_all()

    def action_filter(self) -> None:
        if self.view is self.objects:
            self.start_typing("filter /", self.objects.set_filter)
        else:
            self.start_typing("search /", self.view.search)

    def action_view(self) -> None:
        if self.pane in (self.diff, self.plan):
            self.diff.restyle(self.diff.style.next_mode())
        else:
            self.show(self.diff)

    def action_unfold(self) -> None:
        self.diff.restyle(style := self.diff.style._replace(folded=not self.diff.style.folded))
        self.state.say("Equal lines are folded." if style.folded else "Every line is shown.")

    def action_unchanged(self) -> None:
        on_fold = isinstance(self.objects.current, Fold)
        self.objects.unfolded = not self.objects.unfolded
        self.objects.update()
        if on_fold and self.objects.unfolded:
            self.objects.move(-FAR)

    def action_tree(self) -> None:
        self.objects.toggle_tree()

    def action_warnings(self) -> None:
        self.events.toggle_order()
        self.show(self.events)
        self.state.say("Warnings first." if self.events.warnings_first else "Newest first.")

    def action_container(self) -> None:
        logs = self.logs
        logs.follow_cursor()
        self.show(logs)
        names = [None, *logs.containers]
        entries = [
            entry(name or "all containers", "", partial(logs.choose, name)) for name in names
        ]
        chosen = names.index(logs.container) if logs.container in names else 0
        self.app.push_screen(Picker("Container", entries, chosen))

    def action_wrap(self) -> None:
        self.logs.wrapped = not self.logs.wrapped
        self.show(self.logs)

    def action_timestamps(self) -> None:
        self.logs.stamped = not self.logs.stamped
        self.show(self.logs)

    def action_compare_commit(self) -> None:
        if workspace := self.state.workspace:
            self.app.push_screen(commit_picker(workspace, self.diff.style))

    def action_compare_environment(self) -> None:
        if workspace := self.state.workspace:
            project = self.project.project
            self.app.push_screen(environment_picker(workspace, project, self.diff.style))

    def action_copy(self) -> None:
        self.copy(self.view.text())

    def action_next_project(self, by: int = 1) -> None:
        projects = self.state.projects
        self.state.open(projects[(projects.index(self.project) + by) % len(projects)])

    def action_previous_project(self) -> None:
        self.action_next_project(-1)
