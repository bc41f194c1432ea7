"""Help and the palette, both made from the action registry, and the overview of projects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from themes.loader import theme_names
from tui import header
from tui.console import Action, Console
from tui.dialogs.dialog import Dialog, TextDialog
from tui.dialogs.matrix import Matrix
from tui.dialogs.picker import Choice, Picker
from tui.keymap import spelled
from tui.presentation.lines import Line, joined, packed, sections, spread, wrap
from tui.presentation.signs import ACTIONS
from tui.project_screen import ProjectScreen


def help_dialog(console: Console, actions: Sequence[Action]) -> Dialog:
    def entry(action: Action, width: int) -> list[Line]:
        keys = " ".join(map(spelled, console.keymap[action.id]))
        return wrap([(action.help, "")], width, [(f"{keys:13} ", "key")])

    def lines(width: int) -> list[Line]:
        groups = [
            (group, "title", [line for action in members for line in entry(action, width)])
            for group, members in groupby(actions, lambda action: action.group)
        ]
        signs = ([(look.sign, look.role), (f" {look.word}", "")] for look in ACTIONS.values())
        return sections(*groups, ("Signs", "title", packed(signs, width)))

    dialog = TextDialog("Keys", lines)
    dialog.gives_way = True
    return dialog


def _entry(name: str, detail: str, key: str, width: int) -> list[Line]:
    return [spread([(f"{name:20} ", ""), (detail, "dim")], [(f" {key}", "key")], width)]


def _themes(console: Console, prefix: str = "") -> list[Choice]:
    return [
        Choice(
            prefix + name,
            partial(_entry, prefix + name, "in use" * (name == console.theme.name), ""),
            partial(console.choose_theme, name),
        )
        for name in theme_names()
    ]


def palette(console: Console, actions: Sequence[Action]) -> Dialog:
    choices = [
        Choice(
            a.label, partial(_entry, a.label, a.help, console.keys[a.id]), partial(console.do, a)
        )
        for a in actions
    ]
    return Picker("Commands", choices + _themes(console, "theme "))


def theme_picker(console: Console) -> Dialog:
    choices = _themes(console)
    in_use = next((n for n, choice in enumerate(choices) if choice.name == console.theme.name), 0)
    return Picker("Theme", choices, in_use)


def container_picker(console: Console) -> Dialog:
    logs = console.screen.logs
    logs.follow_cursor()
    console.show(logs)
    names = [None, *logs.containers]
    choices = [
        Choice(label, partial(_entry, label, "", ""), partial(logs.choose, name))
        for name in names
        for label in [name or "all containers"]
    ]
    return Picker(
        "Container", choices, names.index(logs.container) if logs.container in names else 0
    )


def _project(screen: ProjectScreen, width: int) -> list[Line]:
    status, view = screen.status, screen.status.view
    name = [(view.name, "title"), (f"  {view.revision}" if view.revision else "", "accent")]
    state = joined([header.health_badge(status), header.sync_badge(status)])
    where = [("  → ", "dim"), (view.context, ""), (" PROTECTED" * view.protected, "bad")]
    error = [[(f"  {cause}", "bad")] for cause in str(view.error or "").splitlines()[:1]]
    run = [[("  ", ""), *line] for line in [header.last_run(status)] if line]
    return [
        spread(name, state, width),
        spread(where, header.freshness(status), width),
        *run,
        *error,
    ]


def _in_running_order(console: Console) -> list[ProjectScreen]:
    projects = console.workspace.in_running_order() if console.workspace else []
    screens = {screen.project: screen for screen in console.screens}
    return [screens[project] for project in projects if project in screens]


def overview(console: Console) -> Dialog:
    names = [screen.status.view.name for screen in console.screens]
    if len(set(names)) < len(names):
        return Matrix(
            partial(_in_running_order, console), console.screen, _project, console.turn_to
        )
    choices = [
        Choice(screen.status.view.name, partial(_project, screen), partial(console.turn_to, screen))
        for screen in console.screens
    ]
    return Picker("Projects", choices, console.screens.index(console.screen))
