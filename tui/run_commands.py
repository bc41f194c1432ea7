"""What the actions do that start, approve or end a run."""

from __future__ import annotations

from core.model.kinds import WORKLOADS
from core.plan.values import Options
from tui.console import Console
from tui.dialogs.restart import JenkinsDialog, RestartDialog
from tui.dialogs.running import Answer, NextWave, Question
from tui.dialogs.sign import SignDialog
from tui.dialogs.sync import SyncDialog


def sync(console: Console, *, prune_only: bool = False) -> None:
    options = Options(only=console.screen.objects.chosen(), prune_only=prune_only)
    console.open(SyncDialog(console.screen, console.background, options))


def approve(console: Console) -> None:
    if request := console.screen.status.view.request:
        console.open(SignDialog(console.screen, console.background, request, console.say))


def roll_back(console: Console) -> None:
    screen = console.screen
    record = screen.history.current if screen.tab is screen.history else None
    if record is None:
        screen.show(screen.history)
        console.say(f"Choose a sync to go back to, then press {console.keys['rollback']}.")
    elif not record.restorable or record.commit is None:
        console.say("That sync cannot be restored: its files were not committed.", "warning")
    else:
        console.open(SyncDialog(screen, console.background, Options(rollback_to=record.commit)))


def restart(console: Console) -> None:
    screen, key = console.screen, console.screen.objects.key
    controllers = screen.status.jenkins.controllers if screen.status.jenkins else ()
    if screen.focus is screen.jenkins:
        if finding := screen.jenkins.finding:
            console.open(JenkinsDialog(screen, console.background, finding.controller))
        else:
            console.say("There is no Jenkins controller to restart.")
    elif key and (key.kind == "Jenkins" or any(key == found.key for found in controllers)):
        console.open(JenkinsDialog(screen, console.background, key))
    elif key and key.group_kind in WORKLOADS:
        console.open(RestartDialog(screen, console.background, key))
    else:
        console.say("Only a Deployment, StatefulSet, DaemonSet or Jenkins can be restarted.")


def repair(console: Console) -> None:
    screen = console.screen
    finding = screen.jenkins.finding if screen.tab is screen.jenkins else None
    if finding and finding.check and finding.check.repairable:
        console.open(
            JenkinsDialog(screen, console.background, finding.controller, finding.check.id)
        )
    else:
        console.say("Choose a Jenkins check that offers a repair.")


def go_on(console: Console) -> None:
    screen, run = console.screen, console.screen.status.running
    if screen.run and run and run.paused:
        console.open(NextWave(screen, run.paused, screen.run.proceed))


def abort(console: Console) -> None:
    screen, run = console.screen, console.screen.status.running
    if screen.run and run:
        console.open(
            Question(f"Abort the {run.what}?", [screen], Answer("y", "abort", screen.run.abort))
        )


def leave(console: Console) -> None:
    if running := [screen for screen in console.screens if screen.status.running]:
        now = Answer("y", "abort it and quit", console.host.leave)
        later = Answer("w", "quit when it ends", console.leave_when_idle)
        console.open(Question("A run is under way. Quit?", running, now, later))
    else:
        console.host.leave()


def suspend(console: Console) -> None:
    if any(screen.status.running for screen in console.screens):
        console.say("Not during a run: a stopped process would lose its lock.", "warning")
    else:
        console.host.stop_process()
