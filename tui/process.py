"""The console's process from first paint to exit. The workspace outlives the screen, so that a
sync can finish after a hang-up."""

from __future__ import annotations

import asyncio
import importlib
import logging
import os
import signal
import sys
import traceback
from contextlib import suppress

from core.config.values import Selection
from core.model.text import printable
from core.sync.events import Outcome
from tui.app import ConsoleApp
from tui.collector import keep_collecting
from tui.opening import ENDING_SIGNALS


class ConsoleProcess:
    def __init__(self, selection: Selection, app: ConsoleApp) -> None:
        self._selection = selection
        self._stopped_by: int | None = None
        self.app = app

    def run(self) -> int:
        handlers = {number: signal.getsignal(number) for number in ENDING_SIGNALS}
        try:
            asyncio.run(self._live())
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for number in (signal.SIGTSTP, signal.SIGCONT):  # the driver's would redraw
                signal.signal(number, signal.SIG_DFL)
        return self._report()

    async def _follow(self) -> None:
        await self.app.started.wait()
        await asyncio.to_thread(importlib.import_module, "core.operations.workspace")
        from core.operations.workspace import Workspace

        app = self.app
        app.state.workspace = workspace = Workspace(
            self._selection, on_change=app.changed, lend_terminal=app.lend_terminal
        )
        await workspace.follow()

    def _signalled(self, number: int) -> None:
        if number == signal.SIGHUP:
            self.app.hang_up()
        elif not (number == signal.SIGINT and self.app.lent):  # that Ctrl-C is for the login
            self._stopped_by = number
            self.app.leave()

    async def _live(self) -> None:
        app, loop = self.app, asyncio.get_running_loop()
        for number in ENDING_SIGNALS:
            loop.add_signal_handler(number, self._signalled, number)
        app.state.background.start(self._follow())
        app.state.background.start(keep_collecting(lambda: app.last_input))
        try:
            await app.run_async(mouse=not os.environ.get("GITOPS_TUI_NO_MOUSE"))
            if app.hung_up:
                _let_go_of_terminal()
            elif app.bug and any(screen.status.running for screen in app.state.screens):
                sys.stderr.write("The console failed. Its run goes on; Ctrl-C aborts it.\n")
            if app.hung_up or app.bug:
                await self._finish_runs()
        finally:
            await app.state.background.close()
            if app.state.workspace:
                await app.state.workspace.close()

    async def _finish_runs(self) -> None:
        """Nobody is left to approve the next wave, so a run that pauses ends there."""
        screens = self.app.state.screens
        while self._stopped_by is None and any(d.run and not d.run.finished for d in screens):
            for screen in screens:
                screen.read(self.app.state.clock())
                if screen.run and screen.status.running and screen.status.running.paused:
                    screen.run.abort()
            await asyncio.sleep(0.1)

    def _report(self) -> int:
        """The last run's result stays in the scrollback."""
        app, lines = self.app, []
        runs = [(screen.status, screen.run.finished) for screen in app.state.screens if screen.run]
        for status, finished in runs:
            if finished and status.own_run:
                what = f"{status.view.name}: {status.own_run.what} {finished.outcome}"
                lines.append(f"{what}: {finished.message}")
        if app.bug:
            # The exception's text, like local variables, could quote a Secret.
            logging.getLogger(__name__).debug("internal error", exc_info=app.bug)
            where = "".join(traceback.format_tb(app.bug.__traceback__))
            lines.append(f"gitops-tui: the console hit a bug: {type(app.bug).__name__}\n{where}")
        with suppress(OSError):
            sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))
        if app.bug:
            return 2
        if self._stopped_by:
            return 128 + self._stopped_by
        failed = any(finished and finished.outcome is not Outcome.SUCCEEDED for _, finished in runs)
        return int(app.hung_up and failed)


def _let_go_of_terminal() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
