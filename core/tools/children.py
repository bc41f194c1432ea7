"""The helper programs that are running: git, helm, sops, kustomize, jsonnet and ssh-keygen.

Most have a session of their own, so no signal from the terminal reaches them.
"""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, AnyStr

from core.model.errors import GitopsError

# A signal handler uses these, so none of them takes a lock.
_running: set[subprocess.Popen[Any]] = set()
_exiting = False
_starting = 0  # programs that the main thread is starting
_put_off: list[BaseException] = []


class Stopped(GitopsError):
    """The program is exiting, so the thread that ran a helper has nothing more to do."""


@contextmanager
def supervised(
    start: Callable[[], subprocess.Popen[AnyStr]], deadline: float
) -> Iterator[subprocess.Popen[AnyStr]]:
    """Kills it at the deadline, on `stop_all`, or if the block fails. Then waits for it."""
    with ExitStack() as ending:
        with uninterrupted():
            child = start()
            ending.enter_context(_watched(child, deadline))
        yield child
    if _exiting:
        raise Stopped("stopped")


@contextmanager
def _watched(child: subprocess.Popen[AnyStr], deadline: float) -> Iterator[None]:
    watchdog = threading.Timer(deadline, kill, [child])
    watchdog.daemon = True
    try:
        _running.add(child)
        if _exiting:
            kill(child)
        watchdog.start()
        yield
    except BaseException:
        kill(child)
        raise
    finally:
        child.wait()
        watchdog.cancel()
        _running.discard(child)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts off `interrupt`, whose exception would lose a program that is started but not known."""
    global _starting
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _starting += 1
    try:
        yield
    finally:
        _starting -= 1
        if _put_off and not _starting:
            raise _put_off.pop()


def interrupt(error: BaseException) -> None:
    """For a signal handler: ends every helper, and raises `error` as soon as that is safe."""
    stop_all(exiting=True)
    if not _starting:
        raise error
    _put_off.append(error)


def stop_all(*, exiting: bool = False) -> None:
    """With `exiting`, those that start later end too, so that no thread holds up the exit."""
    global _exiting
    if exiting:
        _exiting = True
    for child in list(_running):
        kill(child)


def kill(child: subprocess.Popen[AnyStr]) -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            try:
                os.killpg(child.pid, signal.SIGKILL)
            except ProcessLookupError:  # it shares our terminal, whose echo it may have to restore
                os.kill(child.pid, signal.SIGTERM)
