"""The helper programs that are running: git, helm, sops, kustomize and jsonnet.

Each has a session of its own, so no signal from the terminal reaches it.
"""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from core.model.errors import GitopsError

Child = subprocess.Popen[bytes]

_running: set[Child] = set()
_exiting = threading.Event()


class Stopped(GitopsError):
    """The program is exiting, so the thread that ran a helper has nothing more to do."""


@contextmanager
def supervised(child: Child, deadline: float) -> Iterator[None]:
    """Kills it at the deadline, on `stop_all`, or if the block fails. Then waits for it."""
    watchdog = threading.Timer(deadline, kill, [child])
    watchdog.daemon = True
    try:
        _running.add(child)
        watchdog.start()
        if _exiting.is_set():
            kill(child)
        yield
    except BaseException:
        kill(child)
        raise
    finally:
        child.wait()
        watchdog.cancel()
        _running.discard(child)
    if _exiting.is_set():
        raise Stopped("stopped")


def stop_all(*, exiting: bool = False) -> None:
    """With `exiting`, those that start later end too, so that no thread holds up the exit."""
    if exiting:
        _exiting.set()
    for child in list(_running):
        kill(child)


def kill(child: Child) -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
