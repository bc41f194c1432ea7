"""Prints a run's events, and sees it to its end whatever becomes of the terminal."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator

from core.model.text import one_line, some_of
from core.operations.operation import Run
from core.operations.project import Project
from core.operations.rollout.turns import RolloutListener
from core.operations.workspace import Workspace
from core.plan.values import Plan
from core.sync.events import (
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
from core.tools import children
from tui.cli import output, plan_text
from tui.cli.approval import ask
from tui.cli.session import has_terminal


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
            children.stop_all(exiting=True)
            os._exit(128 + number)
        stopping = True
        output.notice("stopping; a second signal exits at once")
        stop(number == signal.SIGTERM)

    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, lambda *_: on_hang_up())
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    wakeup = signal.set_wakeup_fd(-1)  # the loop sets its own, and leaves none behind
    for number in earlier:
        loop.add_signal_handler(number, handle, number)
    try:
        yield
    finally:
        for number in earlier:
            loop.remove_signal_handler(number)
            signal.signal(number, earlier[number])
        signal.set_wakeup_fd(wakeup)
        if stopping:
            children.stop_all(exiting=True)


async def see_through(run: Run) -> int:
    """Prints a run that has just started, and gives the exit code."""
    Printer(run)
    with stopping_on_signals(lambda resumable: run.abort(resumable=resumable)):
        return int((await run.wait()).outcome is not Outcome.SUCCEEDED)


def listener(workspace: Workspace) -> RolloutListener:
    def prefix(project: Project | None) -> str:
        return f"[{workspace.title(project)}] " if project and len(workspace.projects) > 1 else ""

    def say(project: Project | None, text: str) -> None:
        output.notice(prefix(project) + text)

    def planned_anew(project: Project, plan: Plan) -> None:
        say(project, "its plan has changed, now that its turn has come")
        try:
            output.result(plan_text.plan_lines(plan))
        except OSError:
            output.silence(sys.stdout)

    def started(project: Project, run: Run) -> None:
        Printer(run, prefix(project))

    async def may_go_on(stage: int, contexts: list[str]) -> bool:
        if not has_terminal():
            flag = shlex.quote(",".join(contexts))
            say(None, f"stage {stage} waits for a person: run it with --context {flag}")
            return False
        answer = await ask(f"Go on with stage {stage} ({some_of(contexts, 8)})? [y/N]")
        return answer.lower() in ("y", "yes")

    return RolloutListener(say, planned_anew, started, may_go_on)
