"""Every use of a private member of Textual.

They make its driver survive a link that stalls or dies, and keep its crash report, which prints
local variables, off the screen.
"""

from __future__ import annotations

import os
import select
import sys
from threading import Thread
from typing import IO, Any, cast

from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.worker import WorkerFailed

_REPORT_EVERY_MOUSE_MOVE = "\x1b[?1003h"
_MOST_UNWRITTEN = 12  # Textual's own queue holds 30, and then blocks the event loop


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
        cast("TerminalApp", app).terminal = self

    @property
    def dead(self) -> bool:
        return self._outlet.dead or not os.isatty(self.fileno)

    @property
    def behind(self) -> bool:
        """The terminal has not taken what was sent. More would only queue up."""
        return self._outlet.queued - self._outlet.written > _MOST_UNWRITTEN

    def write(self, data: str) -> None:
        if data == _REPORT_EVERY_MOUSE_MOVE:
            return  # clicks and the wheel are enough, and a slow link need not carry more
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
    def __init__(self) -> None:
        super().__init__(driver_class=TerminalDriver)
        self.terminal: TerminalDriver | None = None  # None before the start, and when headless
        self.bug: BaseException | None = None

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and those may hold Secret values.
        self.bug = self.bug or (error.error if isinstance(error, WorkerFailed) else error)
        self.panic()
