"""Ctrl-C, SIGTERM and a hang-up, outside a run. A run has handlers of its own."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from core.tools import children

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NUDGE = signal.SIGURG  # ignored by default, so one that comes late does no harm
_NUDGE_SECONDS = 0.05
_UNWIND_SECONDS = 10.0


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """The first signal ends the helper programs and unwinds the command. A second exits at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = False

    def handle(number: int, frame: object) -> None:
        nonlocal interrupted
        if interrupted:
            children.stop_all(exiting=True)
            os._exit(128 + number)
        interrupted = True
        # Python waits for threads as it exits, and drops an exception that lands in a finalizer.
        last_resort = threading.Timer(_UNWIND_SECONDS, os._exit, [128 + number])
        last_resort.daemon = True
        last_resort.start()
        children.interrupt(Interrupted(number))

    earlier = {}
    with _waking_the_main_thread():
        for number in _ENDING:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as a hang-up is under nohup
                earlier[number] = signal.signal(number, handle)
        try:
            yield
        finally:
            if not interrupted:  # else the exit may yet wait for a thread
                for number, handler in earlier.items():
                    signal.signal(number, handler)


@contextmanager
def _waking_the_main_thread() -> Iterator[None]:
    """Only the main thread runs handlers, and it sleeps on through a signal that another thread
    took, or that came just before it fell asleep.
    """
    main, is_awake = threading.get_ident(), True

    def note_awake(*_: object) -> None:
        nonlocal is_awake
        is_awake = True

    def nudge_after_signals() -> None:
        nonlocal is_awake
        with open(reading, "rb", buffering=0) as pipe:
            while numbers := pipe.read(64):
                is_awake = not any(number in _ENDING for number in numbers)
                while not is_awake:
                    signal.pthread_kill(main, _NUDGE)
                    time.sleep(_NUDGE_SECONDS)

    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    threading.Thread(target=nudge_after_signals, daemon=True).start()
    with ExitStack() as undo:
        undo.callback(os.close, writing)
        undo.callback(signal.signal, _NUDGE, signal.signal(_NUDGE, note_awake))
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writing))
        yield
