"""Runs the console under Textual's Pilot, and reads its screen."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace
from unittest.mock import patch

from textual import events
from textual.binding import Binding
from textual.strip import Strip

from core.concurrency import stop
from core.operations.on_record import follow_even_without_git
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from tests.console import stills
from themes.loader import built_in
from tui.console import typeahead
from tui.console.actions import DEFAULT_KEYS
from tui.console.app import ConsoleApp
from tui.console.keymap import load_keys
from tui.console.screens.base import ConsoleScreen
from tui.console.screens.dialogs.dialog import Dialog
from tui.console.state.console import ConsoleState


def key_event(key):
    """Of a character, or of a name such as "enter"."""
    character = " " if key == "space" else key if len(key) == 1 else None
    spelled = {" ": "space", ",": "comma"}.get(key, key)
    return events.Key(next(iter(Binding.make_bindings([(spelled, "")]))).key, character)


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.state = app, pilot, app.state
        self._painted, hook = asyncio.Event(), app.post_display_hook
        app.post_display_hook = lambda: (hook(), self._painted.set())

    @property
    def screen(self):
        """The home screen or a project's, whatever dialog is over it."""
        return next(s for s in reversed(self.app.screen_stack) if isinstance(s, ConsoleScreen))

    @property
    def dialog(self):
        return None if self.app.screen is self.screen else self.app.screen

    @property
    def run(self):
        return self.screen.project.run

    @property
    def strips(self):
        if self.app.bug:
            raise self.app.bug
        behind = self.app._background_screens
        with self.app._context():
            frame = self.app.screen._compositor.render_update(full=True, screen_stack=behind)
        return [Strip.join(parts) for parts in frame.strips]

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def cursor_row(self):
        return next(line for line in self.lines[2:] if line.startswith(">")).split("│")[0]

    def text_in(self, role):
        """What is drawn on the background of a role."""
        ground = self.app.painter.style(role).bgcolor
        return [
            "".join(text for text, style, _ in strip if style and style.bgcolor == ground)
            for strip in self.strips
        ]

    async def settle(self):
        """Returns once the screen shows the state, the footer included."""
        self.app.call_later(self.app.redraw)
        for _ in range(3):
            if self.app.is_running and not self.app.leaving:
                await self._settled()
                await typeahead.drawn(self.app)

    async def _settled(self):
        await self._unless_it_ends(typeahead.settled(self.app))

    async def _unless_it_ends(self, work):
        task = asyncio.create_task(work)
        while not task.done() and self.app.is_running and not self.app.bug:
            await asyncio.wait([task], timeout=0.1)
        await stop([task])

    async def send(self, *typed):
        """They arrive together, as over a slow link."""
        for event in typed:
            self.app.post_message(event)
        await self._settled()
        await self._unless_it_ends(self.app.typed.join())
        await self.settle()

    async def press(self, *keys):
        await self.send(*map(key_event, keys))

    async def type(self, text):
        await self.send(*map(key_event, [*text, "enter"]))

    async def until(self, wanted, timeout=60):
        """Waits for text on the screen, or for a predicate, and for a dialog to have been drawn."""
        deadline = time.monotonic() + timeout
        while True:
            await self.settle()
            self._painted.clear()
            text, dialog = self.text, self.dialog
            found = wanted in text if isinstance(wanted, str) else wanted()
            if found and not (isinstance(dialog, Dialog) and dialog.seen_at is None):
                return text
            assert time.monotonic() < deadline, f"no {wanted!r} on\n{text}"
            await asyncio.sleep(0.05)
            # A look costs more than the console's own work, and text changes only with a frame.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._painted.wait(), 2 if isinstance(wanted, str) else 0.1)

    async def go_to(self, name):
        await self.send(*map(key_event, ["/", *name, "enter", "escape"]))
        assert name.rpartition("/")[2] in self.cursor_row


@asynccontextmanager
async def running(size=(80, 24), theme="dark", banner=None, unicode=True, workspace=None):
    state = ConsoleState(*load_keys(DEFAULT_KEYS), banner)
    if workspace:
        state.workspace, state.clock = workspace, lambda: stills.NOW
    app = ConsoleApp(state, built_in(theme), unicode=unicode)
    async with app.run_test(size=size) as pilot:
        console = Driver(app, pilot)
        await console.settle()
        yield console
    if app.bug:
        raise app.bug


@asynccontextmanager
async def still(*projects, config_error=None, is_loading=False, at_home=False, **options):
    """The console on hand-made values, with a clock that stands still."""
    projects = projects or (() if config_error or is_loading else (stills.StillProject(),))
    workspace = SimpleNamespace(
        projects=projects,
        config_error=config_error,
        choices=[],
        selection=SimpleNamespace(from_cluster=False, kubeconfig=None),
        diffs=stills.StillDiffs(),
        in_running_order=lambda: list(projects),
    )
    with patch.object(Sync, "prepare", stills.StillSync.prepare):
        async with running(workspace=workspace, **options) as console:
            if len(projects) > 1 and not at_home:
                console.state.open(console.state.projects[0])
                await console.settle()
            yield console


@asynccontextmanager
async def live(selection, **options):
    """The console on a real workspace."""
    async with running(**options) as console:
        workspace = console.state.workspace = Workspace(selection, on_change=console.app.changed)
        following = asyncio.create_task(follow_even_without_git(workspace))
        try:
            yield console
        finally:
            await console.state.stop_work()
            await stop([following])
            await workspace.close()
