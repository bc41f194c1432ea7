"""Every action, declared once. The keys, the footer, the help and the palette all read this.

A screen offers an action by having the method `action_ID`.
"""

from __future__ import annotations

from functools import partial

from msgspec import Struct


class Action(Struct, frozen=True):
    group: str
    id: str  # its name in keys.toml
    keys: tuple[str, ...]
    help: str
    writes: bool = False  # it can change the cluster, so it is absent when read-only

    @property
    def label(self) -> str:
        return "dry-run" if self.id == "dry_run" else self.id.replace("_", " ")


def _action(group: str, id: str, keys: str, help: str, *, writes: bool = False) -> Action:
    return Action(group, id, tuple(keys.split()), help, writes)


_cluster, _move, _pane, _look, _other = (
    partial(_action, group) for group in ("Cluster", "Move", "Panes", "Look", "Console")
)
_write = partial(_cluster, writes=True)

ACTIONS = (
    _cluster("dry_run", "d", "Ask the server about each object; change nothing"),
    _write("sync", "s", "Review and sync everything, or what is selected"),
    _write("prune", "p", "Review and delete what left Git"),
    _write("restart", "r", "Restart the workload or Jenkins under the cursor"),
    _write("rollback", "b", "Go back to the last good sync, or the one chosen in History"),
    _write("repair", "f", "Repair what a Jenkins check found"),
    _write("continue", "a", "Approve the next wave or stage of a paused sync"),
    _cluster("approve", "V", "Review a request for approval; sign or decline it"),
    _write("abort", "x", "Stop the run that is under way, whoever's it is"),
    _write("freeze", "Z", "Freeze the project or the whole cluster, or lift a freeze"),
    _write("auto_sync", "H", "Suspend or resume Argo CD's or Flux's automatic syncs"),
    _write("retire", "X", "Review and delete the project's objects and records"),
    _write("shell", "S", "Open a shell in the pod"),
    _write("port_forward", "P", "Forward a local port to the pod, or stop that"),
    _cluster("refresh", "R", "Fetch Git and read the cluster now"),
    _move("down", "j down", "Down"),
    _move("up", "k up", "Up"),
    _move("top", "g home", "To the top"),
    _move("bottom", "G end", "To the bottom"),
    _move("page_down", "pagedown ctrl+d", "A page down"),
    _move("page_up", "pageup ctrl+u", "A page up"),
    _move("scroll_down", "J", "Scroll the pane down, from the list"),
    _move("scroll_up", "K", "Scroll the pane up, from the list"),
    _move("next", "n", "Next change, or next match"),
    _move("previous", "N", "Previous change, or previous match"),
    _move("unhealthy", "!", "Next unhealthy object, with its cause"),
    _move("to_pane", "l right", "Into the pane"),
    _move("to_list", "h left", "Back to the list"),
    _move("open", "enter", "Open what is under the cursor"),
    _move("back", "escape", "Leave the search, pane, filter, selection or project"),
    _pane("diff", "1", "What would change in the object"),
    _pane("waves", "2", "A sync's progress, whoever runs it"),
    _pane("hooks", "3", "Hooks and their logs"),
    _pane("events", "4", "Events of the objects and their pods"),
    _pane("jenkins", "5", "Health checks of Jenkins controllers"),
    _pane("history", "6", "Earlier syncs"),
    _pane("logs", "7 L", "Follow the logs of the pod, Job or workload"),
    _pane("live", "8 i", "The object's live YAML and conditions"),
    _pane("plan", "9 A", "Every diff of the plan, as one text"),
    _pane("next_pane", "tab", "Next pane"),
    _pane("previous_pane", "shift+tab", "Previous pane"),
    _pane("zoom", "z", "Give the pane the whole screen"),
    _look("select", "space", "Select the object or project, to sync only those"),
    _look("select_all", "*", "Select everything that is listed, or nothing"),
    _look("filter", "/", "Filter the list; in a pane, search it"),
    _look("sort", "B", "Sort the projects another way"),
    _look("view", "v", "Diff as fields, YAML, or YAML side by side"),
    _look("unfold", "F", "Diff with every line, or with equal ones folded"),
    _look("unchanged", "u", "List or fold the unchanged objects"),
    _look("tree", "t", "Show or hide ReplicaSets, Jobs and pods"),
    _look("warnings", "w", "Events: warnings first, or newest first"),
    _look("container", "C", "Logs: choose a container"),
    _look("wrap", "W", "Logs: wrap long lines, or cut them"),
    _look("timestamps", "@", "Logs: show or hide each line's time"),
    _look("filter_logs", "&", "Logs: keep only the lines that have some words"),
    _look("save_logs", "O", "Logs: save them to a file"),
    _look("edit", "e", "Open the line that sets a field in $EDITOR"),
    _look("compare_commit", "D", "Compare every project with another commit"),
    _look("compare_environment", "E", "Compare the project with another environment"),
    _look("capture", "U", "Review and write hand edits back to the files"),
    _look("promote", "M", "Review and write the images into another environment"),
    _look("copy", "c", "Copy the object's name, or the pane's text"),
    _other("projects", "o", "All projects; of a fleet, by cluster"),
    _other("next_project", "]", "Next project"),
    _other("previous_project", "[", "Previous project"),
    _other("theme", "T", "Choose a theme"),
    _other("palette", ":", "Find a command by name"),
    _other("help", "?", "List the keys"),
    _other("next_act", ">", "Demo: push the next commit"),
    _other("suspend", "ctrl+z", "Go to the shell; fg comes back"),
    _other("quit", "q ctrl+c", "Quit; asks first during a run"),
)

BY_ID = {action.id: action for action in ACTIONS}
DEFAULT_KEYS = {action.id: action.keys for action in ACTIONS}
