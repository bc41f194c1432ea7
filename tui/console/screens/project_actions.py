"""The actions on a whole project, which its row at home offers as its own screen does."""

from __future__ import annotations

from core.model.text import counted
from core.plan.values import Options
from tui.console.screens.base import ConsoleScreen
from tui.console.screens.dialogs.changes import abort_dialog, suspend_dialog
from tui.console.screens.dialogs.dry_run import DryRunDialog
from tui.console.screens.dialogs.file_edits import CaptureDialog, promotion_picker
from tui.console.screens.dialogs.freeze import FreezeDialog, freeze_form
from tui.console.screens.dialogs.matrix import Matrix
from tui.console.screens.dialogs.questions import Answer, NextStage, NextWave, Question
from tui.console.screens.dialogs.sign import SignDialog
from tui.console.screens.dialogs.sync import Scope, SyncDialog
from tui.console.state.project import ProjectState
from tui.console.state.rollout import RolloutState

_NEED_A_PROJECT = ("promote", "dry_run", "continue", "approve", "abort", "freeze", "auto_sync")
_NEED_IT_IDLE = ("capture", "sync", "prune", "restart", "rollback", "repair", "retire")
_ON_THE_SELECTED = ("sync", "prune", "freeze")


class ProjectActionsScreen(ConsoleScreen):
    def at_hand(self) -> ProjectState | None:
        """The project that is open, or under the cursor."""
        raise NotImplementedError

    def scope(self) -> Scope:
        return Scope()

    @property
    def target(self) -> ProjectState:
        """For an action, which is hindered while there is none."""
        project = self.at_hand()
        assert project is not None
        return project

    @property
    def read_only(self) -> str | None:
        reasons = [each.status.view.read_only for each in self.targets()]
        return reasons[0] if reasons and all(reasons) else None

    def hindrance(self, id: str) -> str | None:
        if id not in (*_NEED_A_PROJECT, *_NEED_IT_IDLE):
            return None
        if rollout := self.state.live_rollout:
            if id == "abort" or (id == "continue" and rollout.run.paused):
                return None
            if id in _NEED_IT_IDLE and self._is_in(rollout):
                return f"It is part of a sync under way; {self.state.keys['abort']} aborts that."
        projects = self.targets() if id in _ON_THE_SELECTED else [*filter(None, [self.at_hand()])]
        if len(projects) != 1:  # the dialog of several names those that cannot run
            return None if projects else "There is no project here."
        (project,) = projects
        run = project.status.running
        if id in _NEED_IT_IDLE and run:
            return f"A {run.what} is under way; {self.state.keys['abort']} aborts it."
        controller = project.status.view.controller
        if id == "auto_sync" and (controller is None or controller.tool == "helm"):
            return "No Argo CD or Flux deploys this project."
        if id == "rollback" and controller and controller.cannot_roll_back:
            return f"{controller.cannot_roll_back}."
        if id == "continue" and not (run and run.paused):
            return "No sync is paused."
        if id == "abort" and not (run or project.status.view.other_run):
            return "No run is under way."
        if id == "approve" and project.status.view.request is None:
            return "Nobody is asking for approval."
        # An approver needs no right to sync, so the other reasons for read-only do not count.
        if id == "approve" and project.project.is_read_only:
            return "This console is read-only."
        return None

    def _is_in(self, rollout: RolloutState) -> bool:
        return any(each.project in rollout.run.syncs for each in self.targets())

    def targets(self) -> list[ProjectState]:
        """Those that are selected, or else the one at hand."""
        return list(filter(None, [self.at_hand()]))

    def variables(self) -> dict[str, str]:
        values, project = super().variables(), self.at_hand()
        if project:
            values |= {"PROJECT": project.status.view.name, "CONTEXT": project.status.view.context}
        if self.state.workspace and (kubeconfig := self.state.workspace.selection.kubeconfig):
            values["KUBECONFIG"] = kubeconfig
        return values

    def action_retire(self) -> None:
        self.app.push_screen(SyncDialog(self.target, Options(retire=True), Scope()))

    def action_freeze(self) -> None:
        targets = self.targets()
        # One on a schedule has no `who`, and cannot be lifted.
        if all(each.status.freeze and each.status.freeze.who for each in targets):
            self.app.push_screen(FreezeDialog(targets, None, None, self.state.say))
        else:
            self.app.push_screen(freeze_form(targets, self.state.say))

    def action_capture(self) -> None:
        self.app.push_screen(CaptureDialog(self.target, self.scope().only, self.state.say))

    def action_promote(self) -> None:
        if workspace := self.state.workspace:
            self.app.push_screen(promotion_picker(workspace, self.target, self.state.say))

    def action_auto_sync(self) -> None:
        self.app.push_screen(suspend_dialog(self.target, self.state.say))

    def action_dry_run(self) -> None:
        self.app.push_screen(DryRunDialog(self.target, self.scope().only))

    def action_sync(self) -> None:
        self.review(Options(only=self.scope().only))

    def action_prune(self) -> None:
        self.review(Options(only=self.scope().only, prune_only=True))

    def review(self, options: Options) -> None:
        self.app.push_screen(SyncDialog(self.target, options, self.scope()))

    def action_approve(self) -> None:
        if request := self.target.status.view.request:
            self.app.push_screen(SignDialog(self.target, request, self.state.say))

    def action_continue(self) -> None:
        rollout, target = self.state.live_rollout, self.at_hand()
        if rollout and rollout.run.paused:
            self.app.push_screen(NextStage(rollout.run, *rollout.run.paused))
        elif (
            target
            and target.run
            and target.status.running
            and (step := target.status.running.paused)
        ):
            self.app.push_screen(NextWave(target, step, target.run.proceed))

    def action_abort(self) -> None:
        rollout, at_hand = self.state.live_rollout, self.at_hand()
        has_run = at_hand and (at_hand.status.running or at_hand.status.view.other_run)
        if rollout and (self._is_in(rollout) or not has_run):
            abort = Answer("y", "abort", rollout.run.abort)
            caption = f"Abort the sync of {counted(len(rollout.run.syncs), 'project')}?"
            self.app.push_screen(
                Question(caption, self.state.running, lambda: rollout.is_running, abort)
            )
        elif (target := self.target).run is None or (run := target.status.running) is None:
            self.app.push_screen(abort_dialog(target, self.state.say))
        else:
            abort = Answer("y", "abort", target.run.abort)
            self.app.push_screen(
                Question(f"Abort the {run.what}?", [target], lambda: not run.finished, abort)
            )

    def action_projects(self) -> None:
        names, start = [each.status.view.name for each in self.state.projects], self.at_hand()
        if start and len(set(names)) < len(names):
            self.app.push_screen(Matrix(self.state.in_running_order, start, self.state.open))
        else:
            self.state.open(None)
