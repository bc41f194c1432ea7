"""Wires the screens to the workspace, the keyboard and the theme."""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from textual import events
from textual.command import CommandPalette
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from core.model.errors import GitopsError
from core.tools import report_downloads_to
from themes.choice import remember
from themes.loader import Theme, load_theme
from tui.console import typeahead
from tui.console.actions import DEFAULT_KEYS
from tui.console.keymap import textual_keys
from tui.console.painter import AsciiOnly, Painter
from tui.console.screens.base import ConsoleScreen
from tui.console.screens.command_palette import Commands
from tui.console.screens.dialogs.dialog import Dialog, error_dialog
from tui.console.screens.dialogs.discovered import project_picker
from tui.console.screens.loading import LoadingScreen
from tui.console.state.console import ConsoleState
from tui.console.state.project import ProjectState
from tui.console.terminal import RemoteTerminalApp

_BATCH = 0.1  # seconds between the redraws that the cluster causes


class ConsoleApp(RemoteTerminalApp, inherit_bindings=False):
    CSS_PATH = "console.tcss"
    COMMANDS = {Commands}  # noqa: RUF012
    ENABLE_COMMAND_PALETTE = False  # it opens by our own key, which keys.toml can move
    ALLOW_SELECT = False

    def __init__(self, state: ConsoleState, theme: Theme, *, unicode: bool = True) -> None:
        super().__init__()
        self.state = state
        self.started = asyncio.Event()
        # Textual finds the app through this, once it has started.
        self.own_context = contextvars.copy_context()
        self.typed: asyncio.Queue[typeahead.Typed] = asyncio.Queue()
        self.greeting: Dialog | None = None  # to show at the start
        self.animation_level = "none"
        self._own_filters: list[LineFilter] = [NoColor()] if self.no_color else []
        self._own_filters += [] if unicode else [AsciiOnly()]
        self._next_redraw: asyncio.TimerHandle | None = None
        self._redrawn_at = self._redraw_cost = 0.0
        self._asked_which = False
        self._home: ConsoleScreen | None = None
        self._shown: ProjectState | None = None  # the project whose screen is up
        self._use_theme(theme)

    def get_default_screen(self) -> Screen[Any]:
        return LoadingScreen(self.state)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return self._own_filters

    def on_mount(self) -> None:
        self.own_context, keymap = contextvars.copy_context(), self.state.keymap
        self.set_keymap(
            {id: textual_keys(id, keymap[id]) for id, k in DEFAULT_KEYS.items() if k != keymap[id]}
        )
        self.run_worker(self._take_keys())
        self.set_interval(1, self.changed)
        self.app_resume_signal.subscribe(self, lambda _: self._look_anew())
        report_downloads_to(partial(self._hear_of_download, asyncio.get_running_loop()))
        if self.greeting:
            self.push_screen(self.greeting)
        self.call_after_refresh(self.started.set)

    def _hear_of_download(self, loop: asyncio.AbstractEventLoop, line: str) -> None:
        def show() -> None:
            self.state.say(line)
            self.changed()

        with suppress(RuntimeError):  # the build's thread may outlive the console
            loop.call_soon_threadsafe(show)

    def changed(self) -> None:
        # Costly redraws come less often, which leaves the processor to the sync that causes them.
        if self._next_redraw is None:
            pause = min(max(_BATCH, 20 * self._redraw_cost), 4 * _BATCH)
            wait = max(0, self._redrawn_at + pause - time.monotonic())
            self._next_redraw = asyncio.get_running_loop().call_later(
                wait, self.call_later, self.redraw
            )

    def redraw(self) -> None:
        if self._next_redraw:
            self._next_redraw.cancel()
        self._next_redraw, self._redrawn_at = None, time.monotonic()
        if self.leaving or not self.screen_stack:
            return
        began = time.thread_time()
        self.state.read(self)
        if self.state.quits_when_idle and not self.state.is_busy:
            self.leave()
        if self.screen.is_mounted:
            self._follow_state()
        for screen in reversed(self.screen_stack):
            if isinstance(screen, Dialog | ConsoleScreen) and screen.is_ready:
                screen.redraw()
            if isinstance(screen, ConsoleScreen):
                break
        self._redraw_cost = time.thread_time() - began

    def _follow_state(self) -> None:
        """Puts the right screen in front. A dialog holds that up, unless its project is gone."""
        state, workspace = self.state, self.state.workspace
        has_dialog = not isinstance(self.screen, ConsoleScreen)
        is_gone = self._shown is not None and self._shown not in state.projects
        is_gone |= self._home is not None and not state.projects
        lacks_home = bool(state.projects) and not (state.opened or self._home)
        if is_gone or (not has_dialog and (lacks_home or self._shown is not state.opened)):
            self._change_screens()
            if has_dialog:  # or the rest of a name being typed would run as commands
                changed = GitopsError("The project's config has changed.")
                self.push_screen(error_dialog("Take a new look", changed))
        elif workspace and workspace.choices and not (has_dialog or self._asked_which):
            self._asked_which = True
            self.push_screen(project_picker(workspace.choices, workspace.choose))

    def _change_screens(self) -> None:
        """Home stays below a project's screen, and so keeps its filter, order and selection."""
        # These import the whole engine, which the first frame does not wait for.
        from tui.console.screens.home import HomeScreen
        from tui.console.screens.project import ProjectScreen

        state = self.state
        self._home, self._shown = self._home if state.projects else None, state.opened
        while len(self.screen_stack) > 1 and self.screen is not self._home:
            self.pop_screen()
        if state.opened:
            self.push_screen(ProjectScreen(state, state.opened))
        elif state.projects and self._home is None:
            self._home = HomeScreen(state)
            self.push_screen(self._home)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            for each in typeahead.as_typed(event):
                self.typed.put_nowait(each)
        elif not isinstance(event, events.AppBlur | events.AppFocus):
            await super().on_event(event)

    async def _take_keys(self) -> None:
        await typeahead.settled(self)
        while not self.leaving:
            event = await self.typed.get()
            try:
                await self._take(event)
            finally:
                self.typed.task_done()

    async def _take(self, event: typeahead.Typed) -> None:
        if not self.screen.is_mounted:
            await typeahead.settled(self)
        key = event if isinstance(event, events.Key) else None
        dialog, self.state.message = self.screen, None
        if isinstance(dialog, Dialog):
            if key and dialog.gives_way_to(key) and self.state.is_bound(key):
                dialog.close()
                await typeahead.settled(self)
            elif not dialog.admits(event):
                self.redraw()
                return
        elif isinstance(dialog, CommandPalette) and key and key.key == "ctrl+c":
            event = events.Key("escape", None)
        elif key and not key.is_printable:
            await typeahead.commands_found(self)
        before = self._arrangement()
        await super().on_event(event)
        if not isinstance(self.screen, ConsoleScreen) or self.screen.is_typing:
            await typeahead.settled(self)
        self.redraw()
        if before != self._arrangement():
            await typeahead.settled(self)
            await typeahead.drawn(self)

    def _arrangement(self) -> object:
        screen = self.screen
        return screen, screen.arrangement if isinstance(screen, ConsoleScreen) else None

    def post_display_hook(self) -> None:
        dialog = self.screen if self.screen_stack else None
        is_sent = not (self.holds_frames or self.lent)
        if isinstance(dialog, Dialog) and dialog.seen_at is None and dialog.is_drawn and is_sent:
            dialog.seen_at = self.when_seen()
        super().post_display_hook()

    def frames_seen(self, moment: float) -> None:
        if isinstance(dialog := self.screen, Dialog) and dialog.seen_at is not None:
            dialog.seen_at = min(dialog.seen_at, moment)

    def _look_anew(self) -> None:
        """The terminal comes back blank, so a dialog has yet to be seen."""
        if isinstance(self.screen, Dialog):
            self.screen.ask_anew()
        self.screen.refresh(layout=True)

    def _use_theme(self, theme: Theme) -> None:
        self.painter = Painter(theme)
        self.register_theme(made := self.painter.for_textual())
        self.theme = made.name

    def choose_theme(self, name: str) -> None:
        try:
            self._use_theme(load_theme(name))
        except GitopsError as error:
            self.push_screen(error_dialog("That theme cannot be used", error))
            return
        remember(name)
        for screen in self.screen_stack:
            screen.query("*").refresh()
