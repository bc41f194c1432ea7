"""The console's state, and where each key goes. It knows nothing of the terminal.

A key takes full effect before the next is looked at, so text typed ahead of a slow link lands in
the filter or the dialog that it was meant for, and never runs as commands.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from core.model.errors import GitopsError
from themes.choice import remember
from themes.loader import Theme, load_theme
from tui.background import Background, RolloutListener
from tui.dialogs.dialog import Dialog, TextDialog
from tui.dialogs.discovered import project_picker
from tui.keymap import Keymap, spelled
from tui.panes.summary import error_lines
from tui.presentation.lines import Span
from tui.presentation.signs import ENDINGS
from tui.project_screen import ProjectScreen
from tui.project_status import ProjectStatus
from tui.widgets.field import Field, Press
from tui.widgets.viewport import Viewport

if TYPE_CHECKING:
    from core.operations.workspace import Workspace

_MESSAGE_SECONDS = 5


class Host(RolloutListener, Protocol):
    def leave(self) -> None: ...
    def stop_process(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def set_title(self, text: str) -> None: ...
    def ring(self) -> None: ...


class Guide(Protocol):
    """Leads a newcomer through the demo."""

    def hint(self, status: ProjectStatus) -> str: ...
    def next_act(self, status: ProjectStatus) -> str: ...


class Action(Struct, frozen=True):
    group: str
    id: str  # its name in keys.toml
    keys: tuple[str, ...]
    label: str
    help: str
    run: Callable[[Console], object]
    writes: bool  # it opens a dialog that can write; absent when read-only
    hindrance: Callable[[Console], str | None]  # why it cannot be done now

    def absent(self, console: Console) -> bool:
        if self.id == "next_act":
            return console.guide is None
        return self.writes and console.screen.status.view.read_only is not None


class Console:
    host: Host

    def __init__(
        self,
        theme: Theme,
        actions: Mapping[str, Action],
        keymap: Keymap,
        banner: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.background = Background()
        self.clock = clock
        self.theme, self.keymap, self.banner = theme, keymap, banner
        self.keys = {id: spelled(keys[0]) if keys else f":{id}" for id, keys in keymap.items()}
        self._bound = {key: actions[id] for id, keys in keymap.items() for key in keys}
        self.workspace: Workspace | None = None
        self.screen: ProjectScreen = ProjectScreen(None, self.keys, self.background)
        self.screens = [self.screen]
        self.dialog: Dialog | None = None
        self.prompt: Field | None = None
        self.message: Span | None = None
        self.zoomed = False
        self._said_at = 0.0
        self._leaving = False
        self._asked_which = False
        self.guide: Guide | None = None

    def attach(self, host: Host) -> None:
        """Until then it can be drawn, and nothing else."""
        self.host = self.background.listener = host

    def read(self) -> None:
        """Brings everything up to date, ahead of a frame."""
        now = self.clock()
        self._match_projects()
        if self.workspace and self.workspace.choices and not (self.dialog or self._asked_which):
            self._asked_which = True
            self.dialog = project_picker(self.workspace.choices, self.workspace.choose)
        for screen in self.screens:
            screen.read(now)
            screen.status.config_error = self.workspace.config_error if self.workspace else None
            self._announce(screen.status)
        if self.dialog:
            self.dialog.tick()
            self.dialog = None if self.dialog.closed else self.dialog
        if now - self._said_at > _MESSAGE_SECONDS:
            self.message = None
        if self._leaving and not any(screen.status.running for screen in self.screens):
            self.host.leave()

    def _announce(self, status: ProjectStatus) -> None:
        """A run that ends or pauses is for ears and for the window's title too."""
        shown = status.shown_run
        if shown is None:
            return
        run, ending = shown.run, shown.ending
        state = (
            ending.outcome if ending else f"paused before {run.paused}" if run.paused else "running"
        )
        was, status.announced = status.announced, (run.started, state)
        if was == status.announced or (ending and not shown.own and was is None):
            return  # what ended before the console opened is no news
        self.host.set_title(f"{status.view.name}: {run.what} {state}")
        if ending or run.paused:
            self.host.ring()
        if ending:
            text = f"{run.what.capitalize()} {state}: {ending.message}"
            self.say(text.partition("\n")[0], ENDINGS[ending.outcome].role)

    def _match_projects(self) -> None:
        projects = self.workspace.projects if self.workspace else ()
        known = {id(screen.project): screen for screen in self.screens}
        screens = [
            known.get(id(p)) or ProjectScreen(p, self.keys, self.background) for p in projects
        ]
        # A run outlives a reload of the config that drops its project.
        screens += [
            screen for screen in self.screens if screen.status.running and screen not in screens
        ]
        self.screens = screens or self.screens
        if self.screen not in self.screens:
            gone, was = self.screen, self.screen.status.view
            named = [each for each in screens if each.status.view.name == was.name] or screens
            self.screen = next((d for d in named if d.status.view.context == was.context), named[0])
            if gone.project and self.dialog:
                self.dialog.close()
                # Another dialog, or the rest of a name being typed would run as commands.
                self.report("Take a new look", GitopsError("The project's config has changed."))

    def press(self, press: Press) -> None:
        self.message = None
        if dialog := self.dialog:
            taken = dialog.press(press)
            if not taken and press.key in self._bound:
                dialog.close()
            if dialog.closed and self.dialog is dialog:
                self.dialog = None
            if taken or self.dialog:
                return
        if self.prompt:
            self._edit_prompt(self.prompt, press)
        elif action := self._bound.get(press.key):
            self.do(action)

    def paste(self, text: str) -> None:
        """Pasted text is never keys."""
        text = " ".join(text.split())
        if self.dialog:
            self.dialog.paste(text)
        elif self.prompt:
            self.prompt.insert(text)
            self._seek(self.prompt.text)

    def do(self, action: Action) -> None:
        self.screen.objects.update()
        if action.absent(self):
            self.say(f"Read-only: {self.screen.status.view.read_only}", "warning")
        elif hindrance := action.hindrance(self):
            self.say(hindrance)
        else:
            action.run(self)

    def start_prompt(self) -> None:
        self.prompt = Field()
        self._seek("")

    def _edit_prompt(self, prompt: Field, press: Press) -> None:
        if press.cancels:
            self._seek("")
        if press.key in ("escape", "ctrl+c", "enter"):
            self.prompt = None
        elif press.key in ("up", "down"):
            self.screen.objects.update()
            self.screen.focus.move(1 if press.key == "down" else -1)
        elif prompt.edit(press):
            self._seek(prompt.text)

    def _seek(self, text: str) -> None:
        if self.screen.focus is self.screen.objects:
            self.screen.objects.set_filter(text)
        else:
            self.screen.focus.search(text)

    def open(self, dialog: Dialog) -> None:
        self.dialog = dialog

    def show(self, tab: Viewport) -> None:
        self.screen.show(tab)
        self.screen.pane_focused |= self.zoomed

    def turn_to(self, screen: ProjectScreen) -> None:
        self.screen, self.zoomed = screen, False

    def say(self, text: str, role: str = "title") -> None:
        self.message, self._said_at = (text, role), self.clock()

    def report(self, title: str, error: GitopsError) -> None:
        self.open(TextDialog(title, lambda width: error_lines(error, width)[:-1]))

    def choose_theme(self, name: str) -> None:
        try:
            self.theme = load_theme(name)
        except GitopsError as error:
            self.report("That theme cannot be used", error)
        else:
            remember(name)

    def leave_when_idle(self) -> None:
        self._leaving = True
        self.say("The console will quit when the run ends.")
