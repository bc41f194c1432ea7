"""What the actions do that move about and look, where that is more than one call."""

from __future__ import annotations

from core.model.text import counted, printable
from core.sync.events import Outcome
from tui.console import Console
from tui.dialogs.dialog import TextDialog
from tui.dialogs.past_sync import PastSyncDialog
from tui.panes.object_rows import Fold
from tui.presentation.lines import prose
from tui.widgets.viewport import ListView

# Terminals drop an OSC 52 sequence beyond about 100 kB, which is this much before base64.
_MOST_COPIED = 74_000


def enter(console: Console) -> None:
    screen = console.screen
    if screen.focus is screen.objects and isinstance(screen.objects.current, Fold):
        toggle_unchanged(console)
    elif screen.focus is screen.jenkins and screen.jenkins.on_fold:
        screen.jenkins.toggle_fold()
    elif screen.focus is screen.objects:
        screen.tab, screen.pane_focused = screen.diff, True
    elif screen.tab is screen.history and screen.history.current and screen.project:
        console.open(PastSyncDialog(screen, console.background, screen.history.current))
    elif isinstance(screen.tab, ListView) and (text := screen.tab.text()):
        console.open(TextDialog(screen.tab.title, lambda width: prose(text, width)))


def select(console: Console) -> None:
    if console.screen.focus is console.screen.objects:
        console.screen.objects.toggle_selected()


def toggle_unchanged(console: Console) -> None:
    objects = console.screen.objects
    on_fold = isinstance(objects.current, Fold)
    objects.unfolded = not objects.unfolded
    objects.update()
    if on_fold and objects.unfolded:
        objects.move(-objects.cursor)


def back(console: Console) -> None:
    """Undoes one thing at a time, the most passing first."""
    screen = console.screen
    if screen.focus.needle:
        screen.focus.search("")
    elif console.zoomed or screen.pane_focused:
        console.zoomed = screen.pane_focused = False
        if screen.tab is screen.plan:  # beside the list, it would say nothing of the cursor
            screen.show(screen.diff)
    elif screen.objects.filter:
        screen.objects.set_filter("")
    elif screen.objects.selected:
        screen.objects.selected.clear()
    else:
        screen.show(screen.diff)


def focus(console: Console, *, pane: bool) -> None:
    console.screen.pane_focused = pane
    console.zoomed &= pane


def zoom(console: Console) -> None:
    console.zoomed = not console.zoomed
    console.screen.pane_focused = console.zoomed or console.screen.tab.takes_focus


def turn_tab(console: Console, by: int) -> None:
    screen = console.screen
    console.show(screen.tabs[(screen.tabs.index(screen.tab) + by) % len(screen.tabs)])


def turn_project(console: Console, by: int) -> None:
    screens = console.screens
    console.turn_to(screens[(screens.index(console.screen) + by) % len(screens)])


def jump(console: Console, direction: int) -> None:
    """Through the changes of one object, and on to the next object."""
    screen = console.screen
    if screen.focus.needle or screen.tab is not screen.diff:
        found = screen.focus.jump(direction)
    else:
        found = screen.diff.jump(direction) or screen.objects.jump(direction)
    if not found:
        console.say("No match." if screen.focus.needle else "No further change.")


def next_view(console: Console) -> None:
    screen = console.screen
    if screen.tab in (screen.diff, screen.plan):
        screen.diff.restyle(screen.diff.style.next_mode())
    else:
        console.show(screen.diff)


def unfold(console: Console) -> None:
    diff = console.screen.diff
    diff.restyle(diff.style._replace(folded=not diff.style.folded))
    console.say("Equal lines are folded." if diff.style.folded else "Every line is shown.")


def next_unhealthy(console: Console) -> None:
    """In this project, or else in the next that has one."""
    here = console.screens.index(console.screen)
    for screen in console.screens[here:] + console.screens[:here]:
        if keys := screen.objects.unhealthy():
            after = keys.index(screen.objects.key) + 1 if screen.objects.key in keys else 0
            console.turn_to(screen)
            screen.objects.go_to(keys[after % len(keys)])
            screen.show(screen.diff)
            screen.diff.top = 0
            return
    shown = console.screen.status.shown_run
    if shown and shown.ending and shown.ending.outcome is not Outcome.SUCCEEDED:
        console.show(console.screen.waves)
    console.say(
        "No object is unhealthy." if console.screen.status.current else "Health is unknown."
    )


def warnings_first(console: Console) -> None:
    events = console.screen.events
    events.toggle_order()
    console.show(events)
    console.say("Warnings first." if events.warnings_first else "Newest first.")


def toggle_wrap(console: Console) -> None:
    logs = console.screen.logs
    logs.wrapped = not logs.wrapped
    console.show(logs)


def toggle_timestamps(console: Console) -> None:
    logs = console.screen.logs
    logs.stamped = not logs.stamped
    console.show(logs)


def next_act(console: Console) -> None:
    if console.guide:
        console.say(console.guide.next_act(console.screen.status))
        if console.screen.project:
            console.screen.project.refresh()


def refresh(console: Console) -> None:
    if console.screen.project:
        console.screen.project.refresh()
    console.say("Reading Git and the cluster again.")


def copy(console: Console) -> None:
    text = printable(console.screen.focus.text())
    kept = text.encode()[:_MOST_COPIED].decode(errors="ignore")
    if not kept:
        console.say("There is nothing to copy here.")
        return
    console.host.copy_to_clipboard(kept)
    amount = counted(len(kept.splitlines()), "line") if "\n" in kept else kept
    console.say(f"Copied {amount if kept == text else f'the first {amount}'}")
