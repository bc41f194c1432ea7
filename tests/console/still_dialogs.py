"""Dialogs whose lookup needs a cluster, each with what it would have found."""

from pathlib import Path
from types import SimpleNamespace

from core.approval.requirements import Policy, requirements
from core.edit.values import EditPlan, FileEdit, Hunk, Placed, Unplaced
from core.jenkins.values import JenkinsAction
from core.model.structs import replace
from core.operations.file_edits import FileEdits
from core.operations.jenkins import JenkinsOperation
from core.operations.restart import Restart
from core.operations.together import Together
from core.plan.highlights import highlights_of
from core.plan.values import Options, RecordChange, RestartPlan
from core.projects.expansion import Discovered
from tests.console import stills
from tui.console.screens.dialogs import changes
from tui.console.screens.dialogs.discovered import project_picker
from tui.console.screens.dialogs.file_edits import CaptureDialog, PromoteDialog
from tui.console.screens.dialogs.freeze import FreezeDialog
from tui.console.screens.dialogs.questions import CommandQuestion, NextStage, NextWave
from tui.console.screens.dialogs.restart import JenkinsDialog, RestartDialog
from tui.console.screens.dialogs.selected import SelectedDialog
from tui.console.screens.dialogs.sign import SignDialog


def _having_found(dialog, found):
    async def look():
        return found

    dialog.look = look
    return dialog


def sign_dialog(state):
    target = state.opened
    request = SimpleNamespace(what="sync", who="ann@bastion", options=Options())
    dialog = SignDialog(target, request, state.say)
    sync = stills.StillSync(target.project, stills.plan(stills.TASKS[:3]))
    dialog.look, dialog.operation = lambda: dialog.review(sync), lambda found: sync
    dialog.outdated = lambda found: None
    return dialog


def restart_dialog(state):
    plan = RestartPlan(stills.WEB, "prod-eu", "uid", ("rolls 3 pods",))
    return _having_found(
        RestartDialog(state.opened, stills.WEB), Restart(state.opened.project, plan)
    )


def next_wave_dialog(state):
    state.opened.status.running.progress.paused = stills.WAVE_1
    return NextWave(state.opened, stills.WAVE_1, None)


def command_dialog(state):
    words = ["kubectl", "scale", "Deployment", "web", "--replicas=0"]
    return CommandQuestion("stop", words, {"CONTEXT": "prod-eu", "NAME": "web"}, None)


def selected_dialog(state):
    shop, billing, search = (each.project for each in state.projects)
    syncs = {each: stills.StillSync(each, each.view.plan) for each in (billing, shop)}
    found = SimpleNamespace(
        syncs=syncs,
        shown={s: replace(s.plan, highlights=highlights_of(s.plan.tasks)) for s in syncs.values()},
        operations=tuple(syncs.values()),
        left_out={search: str(search.view.error)},
        stages=lambda: [[billing], [shop, search]],
        requirements=syncs[shop].requirements,
        outdated=lambda: None,
    )
    workspace = SimpleNamespace(title=lambda project: project.view.name)
    return _having_found(SelectedDialog(workspace, state.projects, Options(), None), found)


def jenkins_dialog(state):
    (controller,) = stills.JENKINS.controllers
    impact = ("deletes Pod shop/jenkins-ci", "2 builds are running")
    action = JenkinsAction(controller, "restart", "prod-eu", "Restart shop/ci", impact, 2, True)
    found = JenkinsOperation(state.opened.project, action)
    return _having_found(JenkinsDialog(state.opened, controller), found)


def _changing(dialog, title, impact):
    write = RecordChange("prod-eu", title, (impact,))
    change = SimpleNamespace(write=write, requirements=lambda: requirements(write, Policy()))
    return _having_found(dialog, Together(dialog.caption, [change]))


def abort_dialog(state):
    dialog = changes.abort_dialog(state.opened, state.say)
    return _changing(dialog, "Abort the sync of shop by ci@runner-4", "its writes stay")


def suspend_dialog(state):
    impact = "Argo CD deploys nothing by itself until it is resumed"
    return _changing(changes.suspend_dialog(state.opened, state.say), "Suspend shop", impact)


def freeze_dialog(state):
    dialog = FreezeDialog([state.opened], "audit", None, state.say)
    return _changing(dialog, "Freeze shop", "frozen until it is lifted")


def next_stage_dialog(state):
    syncs = {each: stills.StillSync(each, each.status.view.plan) for each in state.projects}
    run = SimpleNamespace(syncs=syncs, paused=(2, ["prod-eu"]), proceed=None)
    return NextStage(run, *run.paused)


def which_project_dialog(state):
    def found(path, problem=None):
        project = SimpleNamespace(found=SimpleNamespace(label=path, path=path, kind="kustomize"))
        return Discovered(project, problem, True, 0, None)

    return project_picker([found("envs/prod"), found("envs/qa", "base/web.yaml is missing")], print)


def _edits(*unplaced):
    hunk = Hunk(12, ("  newTag: 1.4.1",), ("  newTag: 1.4.2",))
    file = FileEdit("prod/kustomization.yaml", b"", b"", (hunk,), False)
    placed = Placed(str(stills.WEB), "spec.template.spec.containers[web].image", (file.name,))
    return FileEdits(EditPlan("", Path(), "main", (file,), (placed,), unplaced), commit=False)


def capture_dialog(state):
    left = Unplaced("Secret shop/login", "data.password", "it is a secret value")
    return _having_found(CaptureDialog(state.opened, (), state.say), _edits(left))


def promote_dialog(state):
    return _having_found(PromoteDialog(state.opened, "prod", state.say), _edits())
