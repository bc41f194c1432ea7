"""Prints a run's events, and sees it to its end whatever becomes of the terminal."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from core.model.events import (
    HookOutput,
    Notice,
    Outcome,
    Paused,
    RunEvent,
    RunFinished,
    StepStarted,
    TaskProgress,
    TaskState,
)
from core.model.text import one_line
from core.workspace import Project, Run
from tui.cli import output
from tui.cli.approval import ask


class Printer:
    def __init__(self, run: Run, prefix: str = "") -> None:
        self._run = run
        self._prefix = prefix
        self._heading = ""
        self._asking: asyncio.Task[None] | None = None
        run.listeners.append(self._print)

    def _print(self, event: RunEvent) -> None:
        match event:
            case StepStarted(step):
                self._heading = str(step)
            case TaskProgress(_, key, state, message, False) if state is not TaskState.RUNNING:
                lead = f"{state}: " if state in (TaskState.WAITING, TaskState.FAILED) else ""
                self._line(f"  {key}: {lead}{message}")
            case HookOutput(_, key, lines):
                for line in lines:
                    self._line(f"    {key.name} | {line}")
            case Notice(message):
                output.notice(f"{self._prefix}notice: {message}")
            case Paused(step):
                self._asking = asyncio.create_task(self._ask_to_go_on(str(step)))
            case RunFinished():
                self._finish(event)

    def _line(self, text: str) -> None:
        if self._heading:
            output.notice(f"{self._prefix}{self._heading}")
            self._heading = ""
        output.notice(self._prefix + one_line(text))

    async def _ask_to_go_on(self, step: str) -> None:
        if (await ask(f"{self._prefix}Go on with {step}? [y/N]")).lower() in ("y", "yes"):
            self._run.proceed()
        else:
            self._run.abort()

    def _finish(self, ending: RunFinished) -> None:
        if self._asking is not None:
            self._asking.cancel()
        if ending.outcome is not Outcome.SUCCEEDED:
            said = "" if ending.message == ending.outcome else f": {ending.message}"
            return output.notice(f"{self._prefix}{ending.outcome}{said}")
        try:
            output.result(f"{self._prefix}Done: {ending.message}")
        except OSError:
            output.silence(sys.stdout)
        return None


@contextlib.contextmanager
def stopping_on_signals(
    stop: Callable[[bool], None], on_hang_up: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """`stop(resumable)` runs at the first signal; a second one exits. A hang-up stops no run."""
    loop, stopping = asyncio.get_running_loop(), False

    def handle(number: int) -> None:
        nonlocal stopping
        if stopping:
            os._exit(128 + number)
        stopping = True
        output.notice("stopping; a second signal exits at once")
        stop(number == signal.SIGTERM)

    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, lambda *_: on_hang_up())
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, handle, number)
    try:
        yield
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.remove_signal_handler(number)


async def see_through(projects: Sequence[Project]) -> int:
    """Prints the run that each project has just started, and gives the exit code."""
    runs = {project: project.run for project in projects if project.run}

    def abort(resumable: bool) -> None:
        for run in runs.values():
            run.abort(resumable=resumable)

    for project, run in runs.items():
        Printer(run, f"[{project.view.name}] " if len(runs) > 1 else "")
    with stopping_on_signals(abort):
        endings = await asyncio.gather(*(run.wait() for run in runs.values()))
    return int(any(ending.outcome is not Outcome.SUCCEEDED for ending in endings))
