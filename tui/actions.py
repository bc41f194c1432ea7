"""Every action, declared once. The keys, the footer, the help and the palette all read this."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from core.health.values import HealthState
from tui import base_pickers, commands, menus, run_commands
from tui.console import Action, Console
from tui.dialogs.dry_run import DryRunDialog
from tui.widgets.viewport import FAR


def _always(console: Console) -> str | None:
    return None


def _planned(console: Console) -> str | None:
    return None if console.screen.project else "There is no project yet."


def _idle(console: Console) -> str | None:
    run = console.screen.status.running
    return f"A {run.what} is under way." if run else _planned(console)


def _running(console: Console) -> str | None:
    return None if console.screen.status.running else "No run of this console is under way."


def _paused(console: Console) -> str | None:
    run = console.screen.status.running
    return None if run and run.paused else "No sync is paused."


def _requested(console: Console) -> str | None:
    screen = console.screen
    if screen.status.view.request is None or screen.project is None:
        return "Nobody is asking for approval."
    # An approver needs no right to sync, so the other reasons for read-only do not count.
    return "This console is read-only." if screen.project.is_read_only else None


def _several(console: Console) -> str | None:
    return None if len(console.screens) > 1 else "There is only one project."


def _cluster(
    id: str,
    key: str,
    help: str,
    run: Callable[[Console], object],
    hindrance: Callable[[Console], str | None] = _idle,
    writes: bool = True,
) -> Action:
    return Action("Cluster", id, (key,), id.replace("_", "-"), help, run, writes, hindrance)


def _entry(
    group: str,
    id: str,
    keys: str,
    help: str,
    run: Callable[[Console], object],
    hindrance: Callable[[Console], str | None] = _always,
) -> Action:
    return Action(group, id, tuple(keys.split()), id.replace("_", " "), help, run, False, hindrance)


_move, _show, _look, _other = (partial(_entry, g) for g in ("Move", "Panes", "Look", "Console"))

# fmt: off
ACTIONS: tuple[Action, ...] = (
    _cluster("dry_run", "d", "Ask the server about each object; change nothing",
             lambda c: c.open(DryRunDialog(c.screen, c.background)), _planned, writes=False),
    _cluster("sync", "s", "Review and sync everything, or what is selected", run_commands.sync),
    _cluster("prune", "p", "Review and delete what left Git",
             partial(run_commands.sync, prune_only=True)),
    _cluster("restart", "r", "Restart the workload or Jenkins under the cursor",
             run_commands.restart),
    _cluster("rollback", "b", "Go back to the sync chosen in History", run_commands.roll_back),
    _cluster("repair", "f", "Repair what a Jenkins check found", run_commands.repair),
    _cluster("continue", "a", "Approve the next wave of a paused sync",
             run_commands.go_on, _paused),
    _cluster("approve", "V", "Review a request for approval; sign or decline it",
             run_commands.approve, _requested, writes=False),
    _cluster("abort", "x", "Stop the run that is under way", run_commands.abort, _running),
    _cluster("refresh", "R", "Fetch Git and read the cluster now", commands.refresh, _always,
             writes=False),

    _move("down", "j down", "Down", lambda c: c.screen.focus.move(1)),
    _move("up", "k up", "Up", lambda c: c.screen.focus.move(-1)),
    _move("top", "g home", "To the top", lambda c: c.screen.focus.move(-FAR)),
    _move("bottom", "G end", "To the bottom", lambda c: c.screen.focus.move(FAR)),
    _move("page_down", "pagedown ctrl+d", "A page down", lambda c: c.screen.focus.page(1)),
    _move("page_up", "pageup ctrl+u", "A page up", lambda c: c.screen.focus.page(-1)),
    _move("scroll_down", "J", "Scroll the pane down, from the list",
          lambda c: c.screen.tab.move(3)),
    _move("scroll_up", "K", "Scroll the pane up, from the list", lambda c: c.screen.tab.move(-3)),
    _move("next", "n", "Next change, or next match", partial(commands.jump, direction=1)),
    _move("previous", "N", "Previous change, or previous match",
          partial(commands.jump, direction=-1)),
    _move("unhealthy", "!", "Next unhealthy object, with its cause", commands.next_unhealthy),
    _move("to_pane", "l right", "Into the pane", partial(commands.focus, pane=True)),
    _move("to_list", "h left", "Back to the list", partial(commands.focus, pane=False)),
    _move("open", "enter", "Open what is under the cursor", commands.enter),
    _move("back", "escape", "Leave the search, pane, filter or selection", commands.back),

    _show("diff", "1", "What would change in the object", lambda c: c.show(c.screen.diff)),
    _show("waves", "2", "A sync's progress, whoever runs it", lambda c: c.show(c.screen.waves)),
    _show("hooks", "3", "Hooks and their logs", lambda c: c.show(c.screen.hooks)),
    _show("events", "4", "Events of the objects and their pods", lambda c: c.show(c.screen.events)),
    _show("jenkins", "5", "Health checks of Jenkins controllers",
          lambda c: c.show(c.screen.jenkins)),
    _show("history", "6", "Earlier syncs", lambda c: c.show(c.screen.history)),
    _show("logs", "7 L", "Follow the logs of the pod, Job or workload",
          lambda c: c.show(c.screen.logs)),
    _show("live", "8 i", "The object's live YAML and conditions", lambda c: c.show(c.screen.live)),
    _show("plan", "9 A", "Every diff of the plan, as one text", lambda c: c.show(c.screen.plan)),
    _show("next_pane", "tab", "Next pane", partial(commands.turn_tab, by=1)),
    _show("previous_pane", "shift+tab", "Previous pane", partial(commands.turn_tab, by=-1)),
    _show("zoom", "z", "Give the pane the whole screen", commands.zoom),

    _look("select", "space", "Select the object, for a partial sync or prune",
          commands.select),
    _look("filter", "/", "Filter the list; in a pane, search it", lambda c: c.start_prompt()),
    _look("view", "v", "Diff as fields, YAML, or YAML side by side", commands.next_view),
    _look("unfold", "F", "Diff with every line, or with equal ones folded", commands.unfold),
    _look("unchanged", "u", "List or fold the unchanged objects", commands.toggle_unchanged),
    _look("tree", "t", "Show or hide ReplicaSets, Jobs and pods",
          lambda c: c.screen.objects.toggle_tree()),
    _look("warnings", "w", "Events: warnings first, or newest first", commands.warnings_first),
    _look("container", "C", "Logs: choose a container",
          lambda c: c.open(menus.container_picker(c))),
    _look("wrap", "W", "Logs: wrap long lines, or cut them", commands.toggle_wrap),
    _look("timestamps", "@", "Logs: show or hide each line's time", commands.toggle_timestamps),
    _look("compare_commit", "D", "Compare every project with another commit",
          lambda c: c.open(base_pickers.commit_picker(c)), _planned),
    _look("compare_environment", "E", "Compare the project with another environment",
          lambda c: c.open(base_pickers.environment_picker(c)), _planned),
    _look("copy", "c", "Copy the object's name, or the pane's text", commands.copy),

    _other("projects", "o", "Overview of all projects", lambda c: c.open(menus.overview(c)),
           _planned),
    _other("next_project", "]", "Next project", partial(commands.turn_project, by=1), _several),
    _other("previous_project", "[", "Previous project", partial(commands.turn_project, by=-1),
           _several),
    _other("theme", "T", "Choose a theme", lambda c: c.open(menus.theme_picker(c))),
    _other("palette", ":", "Find a command by name",
           lambda c: c.open(menus.palette(c, [a for a in possible(c) if a.group != "Move"]))),
    _other("help", "?", "List the keys",
           lambda c: c.open(menus.help_dialog(c, [a for a in ACTIONS if not a.absent(c)]))),
    _other("next_act", ">", "Demo: push the next commit", commands.next_act),
    _other("suspend", "ctrl+z", "Go to the shell; fg comes back", run_commands.suspend),
    _other("quit", "q ctrl+c", "Quit; asks first during a run", run_commands.leave),
)
# fmt: on

BY_ID = {action.id: action for action in ACTIONS}
DEFAULT_KEYS = {action.id: action.keys for action in ACTIONS}


def possible(console: Console) -> list[Action]:
    return [a for a in ACTIONS if not a.absent(console) and a.hindrance(console) is None]


def footer_hints(console: Console) -> list[tuple[str, str]]:
    """The actions that matter most where the user is. Help and quit come last."""
    screen = console.screen
    in_pane = {
        screen.diff: "view unfold next filter zoom copy back sync",
        screen.plan: "next view unfold filter back sync",
        screen.logs: "filter container wrap timestamps back copy",
        screen.events: "warnings filter open back sync",
        screen.jenkins: "restart repair next open back sync",
        screen.history: "rollback open back sync",
    }
    wanted = "dry_run sync prune restart filter select view plan unchanged tree logs live palette"
    if screen.status.current and screen.status.health[HealthState.DEGRADED]:
        wanted = "unhealthy logs live rollback sync restart tree filter palette"
    if screen.status.view.plan is None:
        wanted = "refresh projects palette" if len(console.screens) > 1 else "refresh palette"
    elif screen.focus is not screen.objects:
        wanted = in_pane.get(screen.tab, "filter zoom copy back")
    elif screen.tab is screen.events:
        wanted = wanted.replace("filter", "warnings filter")
    can = {action.id for action in possible(console) if console.keymap[action.id]}
    labels = {"filter": "search"} if screen.focus is not screen.objects else {}
    labels |= {"open": "diff"} if screen.focus is screen.history else {}
    return [
        (console.keys[id], labels.get(id, BY_ID[id].label))
        for id in f"continue approve abort {wanted} help quit".split()
        if id in can
    ]
