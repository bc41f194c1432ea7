"""Wires the console to Textual: input goes in, frames come out."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from textual import events
from textual.geometry import Size
from textual.message import Message

from core.model.text import one_line
from core.tools import report_downloads_to
from tui.console import Console
from tui.layout import Frame, compose
from tui.opening import Opening
from tui.textual_internals import INPUT, TerminalApp
from tui.widgets.canvas import Canvas
from tui.widgets.field import Press

_BATCH = 0.1  # seconds between frames that the cluster causes
_WHERE_IS_THE_CURSOR = "\x1b[6n"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_ANSWER_WITHIN = 5.0


def _presses(event: events.Key) -> list[Press]:
    # Over a slow link, Esc and the key after it arrive together, which reads as Alt and that key.
    escaped = [Press("escape", event.time)] if event.key.startswith("alt+") else []
    character = event.character or ""
    named = event.key.removeprefix("alt+")
    key = character if character.isprintable() and character.strip() else named
    return [*escaped, Press(key, event.time)]


class ConsoleApp(TerminalApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, state: Console, canvas: Canvas, opening: Opening | None = None) -> None:
        super().__init__(opening)
        self.state, self.canvas = state, canvas
        state.attach(self)
        self.started = asyncio.Event()
        self.hung_up = self.leaving = False
        self.last_input = 0.0
        self.lent = 0  # logins that have the terminal
        self._suspended = ExitStack()
        self._frame = Frame()
        self._laid_out = True  # since the last key
        self._area = Size(0, 0)
        self._next_frame: asyncio.TimerHandle | None = None
        self._drawn_at = self._frame_cost = 0.0
        self._answers = False  # the terminal reports its cursor when asked
        self._unanswered = 0
        self._asked_at = 0.0
        self._titled = False

    def on_mount(self) -> None:
        self._area = self.size
        self._ask_terminal()
        self.draw()
        self.set_interval(1, self._tick)
        self.started.set()
        report_downloads_to(partial(self._hear_of_download, asyncio.get_running_loop()))

    def _hear_of_download(self, loop: asyncio.AbstractEventLoop, line: str) -> None:
        def show() -> None:
            self.state.say(line)
            self.changed()

        with suppress(RuntimeError):  # the build's thread may outlive the console
            loop.call_soon_threadsafe(show)

    def _tick(self) -> None:
        if self.terminal and self.terminal.dead:
            self.hang_up()
        self.changed()

    def changed(self) -> None:
        # Costly frames come less often, which leaves the processor to the sync that causes them.
        pause = min(max(_BATCH, 8 * self._frame_cost), 4 * _BATCH)
        self._draw_in(self._drawn_at + pause - time.monotonic())

    def _draw_in(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._next_frame and self._next_frame.when() <= loop.time() + seconds:
            return
        if self._next_frame:
            self._next_frame.cancel()
        self._next_frame = loop.call_later(max(0, seconds), self.draw)

    def draw(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()
        self._next_frame, self._drawn_at = None, time.monotonic()
        if not self.is_running or self.lent or self.bug:
            return
        try:
            self.state.read()
            if self.terminal and self.terminal.behind:
                self.changed()
                return
            self._paint()
        except Exception as error:
            self.crash(error)

    def _lay_out(self) -> None:
        began = time.thread_time()
        self._frame, self._laid_out = compose(self.state, *self._area), True
        self._frame_cost = time.thread_time() - began

    def _paint(self) -> None:
        self._lay_out()
        if rows := self.canvas.update(self._frame.lines, self.state.theme, *self._area):
            self.send_frame(rows)
        dialog = self.state.dialog
        if dialog and dialog.seen_at is None and self._frame.shows_dialog:
            # Keys from before a dialog reached the user's eyes do not count.
            # The terminal's answer travels behind every key that was typed before the frame came.
            dialog.seen_at = time.monotonic() + _ANSWER_WITHIN * self._answers
            if self._answers:
                self._ask_terminal()

    def _ask_terminal(self) -> None:
        lost = time.monotonic() - self._asked_at > _ANSWER_WITHIN
        self._asked_at, self._unanswered = time.monotonic(), 1 if lost else self._unanswered + 1
        self.send(_WHERE_IS_THE_CURSOR)

    def _answered(self, moment: float) -> None:
        self._answers, self._unanswered = True, max(0, self._unanswered - 1)
        dialog = self.state.dialog
        if dialog and dialog.seen_at is not None and not self._unanswered:
            dialog.seen_at = min(dialog.seen_at, moment)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, INPUT):
            self.take([event])
        elif not isinstance(event, events.AppBlur | events.AppFocus):
            await super().on_event(event)
        if isinstance(event, events.Resize):  # also sent on return from a stop, to a blank screen
            self._area = event.size
            self.canvas.forget()
            self.draw()

    def take(self, typed: list[Message]) -> None:
        """All that has arrived gets one frame."""
        self.last_input = time.monotonic()
        try:
            for event in typed:
                if not self.leaving:
                    self._take(event)
        except Exception as error:
            self.crash(error)
        self.draw()

    def _take(self, event: Message) -> None:
        # A pane learns its rows from being laid out, and a key typed ahead must find them there.
        if not (self._laid_out or self.state.prompt):
            self._lay_out()
        self._laid_out = False
        match event:
            case events.Key():
                for press in _presses(event):
                    self.state.press(press)
            case events.Paste():
                self.state.paste(event.text)
            case events.MouseEvent():
                self._point(event)
            case events.CursorPosition():
                self._answered(event.time)

    def _point(self, event: events.MouseEvent) -> None:
        wheel = {events.MouseScrollDown: 1, events.MouseScrollUp: -1}.get(type(event), 0)
        if wheel or isinstance(event, events.MouseDown):
            self._frame.point(self.state, event.x, event.y, wheel)

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        """Gives the terminal to a login prompt, and takes it back however that ends."""
        if self.hung_up or self.is_headless or not self.is_running:
            yield
            return
        self.lent += 1
        if self.lent == 1:
            with self.as_active_app():
                self._suspended.enter_context(self.suspend())
        try:
            yield
        finally:
            self.lent -= 1
            if not self.lent and self.is_running:
                with self.as_active_app():
                    self._suspended.close()
                self.canvas.forget()
                if self.state.dialog:
                    self.state.dialog.seen_at = None
                self.changed()

    def set_title(self, text: str) -> None:
        self.send(_SAVE_TITLE * (not self._titled) + f"\x1b]2;{one_line(text, 200)}\x1b\\")
        self._titled = True

    def ring(self) -> None:
        self.send("\a")

    def leave(self) -> None:
        self.leaving = True
        if self._titled:
            self._titled = False
            self.send(_RESTORE_TITLE)
        with self.as_active_app():
            self.exit()

    def stop_process(self) -> None:
        with self.as_active_app():
            self.action_suspend_process()

    def hang_up(self) -> None:
        self.hung_up = True
        self.leave()

    def crash(self, error: BaseException) -> None:
        self.bug = self.bug or error
        self.leave()
