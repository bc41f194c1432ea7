"""What the actions do, where that is more than one call."""

from __future__ import annotations

from typing import TYPE_CHECKING

from core.model.keys import ObjectKey
from core.model.plan import Options, Task
from core.model.text import counted, printable
from tui.dialogs.dialog import TextDialog
from tui.dialogs.restart import JenkinsDialog, RestartDialog
from tui.dialogs.running import Answer, NextWave, Question
from tui.dialogs.sync import SyncDialog
from tui.panes.objects import Child, Fold, family
from tui.widgets.lines import prose
from tui.widgets.viewport import ListView

if TYPE_CHECKING:
    from tui.console import Console

# Terminals drop an OSC 52 sequence beyond about 100 kB, which is this much before base64.
_MOST_COPIED = 74_000
_WORKLOADS = {("apps", "Deployment"), ("apps", "StatefulSet"), ("apps", "DaemonSet")}


def sync(console: Console, *, prune_only: bool = False) -> None:
    options = Options(only=console.desk.objects.chosen(), prune_only=prune_only)
    console.open(SyncDialog(console.desk, console.background, options))


def roll_back(console: Console) -> None:
    desk = console.desk
    record = desk.history.current if desk.tab is desk.history else None
    if record is None:
        desk.show(desk.history)
        console.say(f"Choose a sync to go back to, then press {console.keys['rollback']}.")
    elif not record.restorable or record.commit is None:
        console.say("That sync cannot be restored: its files were not committed.", "warning")
    else:
        console.open(SyncDialog(desk, console.background, Options(rollback_to=record.commit)))


def restart(console: Console) -> None:
    desk, key = console.desk, console.desk.objects.key
    controllers = desk.facts.jenkins.controllers if desk.facts.jenkins else ()
    if desk.focus is desk.jenkins:
        if finding := desk.jenkins.finding:
            console.open(JenkinsDialog(desk, console.background, finding.controller))
        else:
            console.say("There is no Jenkins controller to restart.")
    elif key and (key.kind == "Jenkins" or any(key == found.key for found in controllers)):
        console.open(JenkinsDialog(desk, console.background, key))
    elif key and key.group_kind in _WORKLOADS:
        console.open(RestartDialog(desk, console.background, key))
    else:
        console.say("Only a Deployment, StatefulSet, DaemonSet or Jenkins can be restarted.")


def repair(console: Console) -> None:
    desk = console.desk
    finding = desk.jenkins.finding if desk.tab is desk.jenkins else None
    if finding and finding.check and finding.check.repairable:
        console.open(JenkinsDialog(desk, console.background, finding.controller, finding.check.id))
    else:
        console.say("Choose a Jenkins check that offers a repair.")


def go_on(console: Console) -> None:
    desk, run = console.desk, console.desk.facts.running
    if desk.run and run and run.paused:
        console.open(NextWave(desk, run.paused, desk.run.proceed))


def abort(console: Console) -> None:
    desk, run = console.desk, console.desk.facts.running
    if desk.run and run:
        console.open(
            Question(f"Abort the {run.what}?", [desk], Answer("y", "abort", desk.run.abort))
        )


def leave(console: Console) -> None:
    if running := [desk for desk in console.desks if desk.facts.running]:
        now = Answer("y", "abort it and quit", console.host.leave)
        later = Answer("w", "quit when it ends", console.leave_when_idle)
        console.open(Question("A run is under way. Quit?", running, now, later))
    else:
        console.host.leave()


def suspend(console: Console) -> None:
    if any(desk.facts.running for desk in console.desks):
        console.say("Not during a run: a stopped process would lose its lock.", "warning")
    else:
        console.host.stop_process()


def enter(console: Console) -> None:
    desk = console.desk
    if desk.focus is desk.objects and isinstance(desk.objects.current, Fold):
        toggle_unchanged(console)
    elif desk.focus is desk.objects:
        desk.tab, desk.pane_focused = desk.diff, True
    elif isinstance(desk.tab, ListView) and (text := desk.tab.text()):
        console.open(TextDialog(desk.tab.title, lambda width: prose(text, width)))


def toggle_unchanged(console: Console) -> None:
    objects = console.desk.objects
    on_fold = isinstance(objects.current, Fold)
    objects.unfolded = not objects.unfolded
    objects.update()
    if on_fold and objects.unfolded:
        objects.move(-objects.cursor)


def back(console: Console) -> None:
    """Undoes one thing at a time, the most passing first."""
    desk = console.desk
    if desk.focus.needle:
        desk.focus.search("")
    elif console.zoomed or desk.pane_focused:
        console.zoomed = desk.pane_focused = False
    elif desk.objects.filter:
        desk.objects.set_filter("")
    elif desk.objects.selected:
        desk.objects.selected.clear()
    else:
        desk.show(desk.diff)


def focus(console: Console, *, pane: bool) -> None:
    console.desk.pane_focused = pane
    console.zoomed &= pane


def zoom(console: Console) -> None:
    console.zoomed = not console.zoomed
    console.desk.pane_focused = console.zoomed or console.desk.tab.takes_focus


def turn_tab(console: Console, by: int) -> None:
    desk = console.desk
    console.show(desk.tabs[(desk.tabs.index(desk.tab) + by) % len(desk.tabs)])


def turn_project(console: Console, by: int) -> None:
    desks = console.desks
    console.turn_to(desks[(desks.index(console.desk) + by) % len(desks)])


def jump(console: Console, direction: int) -> None:
    """Through the changes of one object, and on to the next object."""
    desk = console.desk
    if desk.focus.needle or desk.tab is not desk.diff:
        found = desk.focus.jump(direction)
    else:
        found = desk.diff.jump(direction) or desk.objects.jump(direction)
    if not found:
        console.say("No match." if desk.focus.needle else "No further change.")


def next_view(console: Console) -> None:
    desk = console.desk
    if desk.tab is desk.diff:
        desk.diff.next_mode()
    else:
        console.show(desk.diff)


def warnings_first(console: Console) -> None:
    events = console.desk.events
    events.toggle_order()
    console.show(events)
    console.say("Warnings first." if events.warnings_first else "Newest first.")


def _logged(console: Console) -> ObjectKey | None:
    """The pod or Job under the cursor; for a workload its first pod, an ailing one if any."""
    desk = console.desk
    row, key = desk.objects.current, desk.objects.key
    if key is None or key.group_kind in (("", "Pod"), ("batch", "Job")):
        return key
    below = desk.facts.view.dependants.get(key, ()) if isinstance(row, Task) else ()
    below = row.dependant.children if isinstance(row, Child) else below
    pods = [child.dependant for child in family(below) if child.dependant.key.kind == "Pod"]
    return min(pods, key=lambda pod: pod.health.settled).key if pods else None


def logs(console: Console) -> None:
    desk = console.desk
    if desk.project and (key := _logged(console)):
        desk.logs.follow(key, desk.project.logs(key))
    console.show(desk.logs)


def refresh(console: Console) -> None:
    if console.desk.project:
        console.desk.project.refresh()
    console.say("Reading Git and the cluster again.")


def copy(console: Console) -> None:
    text = printable(console.desk.focus.text())
    kept = text.encode()[:_MOST_COPIED].decode(errors="ignore")
    if not kept:
        console.say("There is nothing to copy here.")
        return
    console.host.copy_to_clipboard(kept)
    amount = counted(len(kept.splitlines()), "line") if "\n" in kept else kept
    console.say(f"Copied {amount if kept == text else f'the first {amount}'}")
