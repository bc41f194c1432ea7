"""Every use of a private member of Textual, whose minor version is pinned for their sake.

They make its driver survive a link that stalls or dies, give keys and frames the shortest way, and
keep its crash report off the screen.
"""

from __future__ import annotations

import base64
import os
import select
import sys
from collections import deque
from contextlib import AbstractContextManager
from threading import Thread
from typing import IO, Any, cast

from textual import events
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from tui.opening import ALTERNATE_SCREEN, Opening

# In the order in which they were made, which approval depends on.
INPUT = (events.Key, events.Paste, events.MouseEvent, events.CursorPosition)


def clipboard_sequence(text: str) -> str:
    """OSC 52. GNU screen does not know it, but passes on short pieces that are wrapped."""
    sequence = f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
    if "STY" not in os.environ or "TMUX" in os.environ:
        return sequence
    return "".join(f"\x1bP{sequence[n : n + 76]}\x1b\\" for n in range(0, len(sequence), 76))


class _Outlet:
    """Standard output for the writer thread. It never raises, since that would end the thread,
    and the event loop would then block on a queue that nobody empties."""

    def __init__(self) -> None:
        self.queued = self.written = 0
        self.dead = False

    def write(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        while data and not self.dead:
            try:
                data = data[os.write(self.fileno(), data) :]
            except BlockingIOError:  # another program left the terminal non-blocking
                select.select([], [self.fileno()], [])
            except OSError:
                self.dead = True
        self.written += 1

    def flush(self) -> None:
        return

    def fileno(self) -> int:
        assert sys.__stdout__ is not None
        return sys.__stdout__.fileno()


class TerminalDriver(LinuxDriver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._outlet = _Outlet()
        self._file = cast("IO[str]", self._outlet)  # type: ignore[assignment]
        self._terminal_app = cast("TerminalApp", app)
        self._opening = self._terminal_app.opening
        self._typed: deque[Message] = deque()

    @property
    def dead(self) -> bool:
        return self._outlet.dead or not os.isatty(self.fileno)

    @property
    def behind(self) -> bool:
        """The terminal has not taken what was sent. More frames would only queue up."""
        return self._outlet.queued - self._outlet.written > 12

    def send_message(self, message: Message) -> None:
        # Textual's queue takes four turns of the loop, and during a sync each turn is long.
        if isinstance(message, INPUT):
            self._typed.append(message)
            self._loop.call_soon_threadsafe(self._deliver)
        else:
            super().send_message(message)

    def _deliver(self) -> None:
        if typed := [self._typed.popleft() for _ in range(len(self._typed))]:
            self._terminal_app.take(typed)

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if opening := self._opening:
            self._opening, self.attrs_before = None, opening.modes
            opening.hand_over()

    def write(self, data: str) -> None:
        if data == ALTERNATE_SCREEN and self._opening:
            return  # entering it again would blank the first frame
        if self._writer_thread and self._writer_thread.is_alive():
            self._outlet.queued += 1
            super().write(data)

    def close(self) -> None:
        if self._writer_thread and self._writer_thread.is_alive():
            # A terminal that takes nothing must not hold up the loop, where a sync may be running.
            closing = Thread(target=self._writer_thread.stop, daemon=True)
            closing.start()
            closing.join(2)

    def _sigcont_application(self, *signalled: object) -> None:
        # A hang-up brings SIGCONT too. Resuming then starts threads that keep the process alive.
        if not self.dead:
            super()._sigcont_application(*signalled)

    def _enable_mouse_support(self) -> None:
        # Clicks and the wheel, but not every movement, which a slow link would have to carry.
        if self._mouse:
            self.write("\x1b[?1000h\x1b[?1006h")

    def _enable_mouse_pixels(self) -> None:
        return

    def _query_in_band_window_resize(self) -> None:
        return  # SIGWINCH tells as much, and this leaves one mode fewer to restore

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            try:
                super().run_input_thread()
            except UnicodeDecodeError:  # a key in another encoding
                continue
            except OSError:
                self._outlet.dead = True
                return


class TerminalApp(App[None], inherit_bindings=False):
    def __init__(self, opening: Opening | None) -> None:
        super().__init__(driver_class=TerminalDriver, ansi_color=True)
        self.bug: BaseException | None = None
        self.opening = opening

    def take(self, typed: list[Message]) -> None:
        raise NotImplementedError

    @property
    def terminal(self) -> TerminalDriver | None:
        """None before the start, and when it runs headless."""
        return self._driver if isinstance(self._driver, TerminalDriver) else None

    def send(self, sequence: str) -> None:
        if self.terminal:
            self.terminal.write(sequence)

    def send_frame(self, rows: str) -> None:
        self.send(f"\x1b[?2026h{rows}\x1b[?2026l" if self._sync_available else rows)

    def as_active_app(self) -> AbstractContextManager[None]:
        """For calls into Textual from a task or a timer that it did not start."""
        return self._context()

    def copy_to_clipboard(self, text: str) -> None:
        self._clipboard = text
        self.send(clipboard_sequence(text))

    def _display(self, screen: object, renderable: object) -> None:
        return  # the canvas draws; Textual's own screen is blank

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and those may hold Secret values.
        self.bug = self.bug or error
        self._close_messages_no_wait()
