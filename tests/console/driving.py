"""Runs the console under Textual's Pilot, and reads its screen."""

import asyncio
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

from tests.console import stills
from themes.loader import built_in
from tui.actions import BY_ID, DEFAULT_KEYS
from tui.app import ConsoleApp
from tui.console import Console
from tui.keymap import load_keymap
from tui.widgets.canvas import Canvas


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.state = app, pilot, app.state

    @property
    def screen(self):
        return self.state.screen

    @property
    def lines(self):
        self.app.draw()
        if self.app.bug:
            raise self.app.bug
        return [self.app.canvas.text_of(line) for line in self.app.canvas.frame]

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def cursor_row(self):
        return next(line for line in self.lines[2:] if line.startswith(">")).split("│")[0]

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.press(*text, "enter")

    async def until(self, wanted, timeout=60):
        """Waits for text on the screen, or for a predicate, and for a dialog to have been drawn."""
        deadline = time.monotonic() + timeout
        while True:
            text, dialog = self.text, self.state.dialog
            found = wanted in text if isinstance(wanted, str) else wanted()
            if found and (dialog is None or dialog.seen_at is not None):
                return text
            assert time.monotonic() < deadline, f"no {wanted!r} on\n{text}"
            await asyncio.sleep(0.02)

    async def go_to(self, name):
        await self.press("/", *name, "enter", "escape")
        assert name.rpartition("/")[2] in self.cursor_row


@asynccontextmanager
async def running(size=(80, 24), theme="dark", banner=None, unicode=True):
    state = Console(built_in(theme), BY_ID, load_keymap(DEFAULT_KEYS), banner)
    app = ConsoleApp(state, Canvas(unicode=unicode))
    async with app.run_test(size=size) as pilot:
        try:
            yield Driver(app, pilot)
        finally:
            await state.background.close()
    if app.bug:
        raise app.bug


@asynccontextmanager
async def still(*projects, config_error=None, **options):
    """The console on hand-made values, with a clock that stands still."""
    async with running(**options) as console:
        console.state.clock = lambda: stills.NOW
        projects = projects or (() if config_error else (stills.StillProject(),))
        console.state.workspace = SimpleNamespace(
            projects=projects,
            config_error=config_error,
            choices=[],
            in_running_order=lambda: list(projects),
        )
        console.app.draw()
        yield console


@asynccontextmanager
async def live(selection, **options):
    """The console on a real workspace."""
    from core.operations.workspace import Workspace

    async with running(**options) as console:
        workspace = console.state.workspace = Workspace(selection, on_change=console.app.changed)
        following = console.state.background.start(workspace.follow())
        try:
            yield console
        finally:
            following.cancel()
            await asyncio.wait([following])
            await workspace.close()
