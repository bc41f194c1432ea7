"""Ctrl-C, SIGTERM and a hang-up, outside a run. A run has handlers of its own."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.tools import children


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """The first signal ends the helper programs and unwinds the command. A second exits at once."""
    interrupted = False

    def handle(number: int, frame: object) -> None:
        nonlocal interrupted
        children.stop_all(exiting=True)
        if interrupted:
            os._exit(128 + number)
        interrupted = True
        raise Interrupted(number)

    earlier = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as a hang-up is under nohup
                earlier[number] = signal.signal(number, handle)
    try:
        yield
    finally:
        if not interrupted:  # else the exit may yet wait for a thread
            for number, handler in earlier.items():
                signal.signal(number, handler)
