"""The console's process from first paint to exit. The workspace outlives the screen, so that a
sync can finish after a hang-up."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module

from core.concurrency import stop
from core.config.values import Selection
from core.model.text import printable
from core.sync.events import Outcome
from themes.choice import starting_theme
from tui.console.actions import DEFAULT_KEYS
from tui.console.app import ConsoleApp
from tui.console.keymap import load_keys
from tui.console.screens.dialogs.dialog import error_dialog
from tui.console.state.console import ConsoleState, Guide

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
# Imported after the first frame, in a thread, so that keys are answered meanwhile.
_ENGINE = ("core.operations.on_record", "tui.console.screens.home", "tui.console.screens.project")


def run(
    selection: Selection,
    theme: str | None,
    banner: str | None,
    guide: Guide | None,
    *,
    unicode: bool,
) -> int:
    """Raises InputError for a theme or a keys.toml that cannot be used."""
    chosen, passed_over = starting_theme(theme)
    state = ConsoleState(*load_keys(DEFAULT_KEYS), banner, guide)
    app = ConsoleApp(state, chosen, unicode=unicode)
    if passed_over:
        app.greeting = error_dialog("The remembered theme cannot be used", passed_over)
    return ConsoleProcess(selection, app).run()


class ConsoleProcess:
    def __init__(self, selection: Selection, app: ConsoleApp) -> None:
        self._selection = selection
        self._stopped_by: int | None = None
        self.app = app

    def run(self) -> int:
        handlers = {number: signal.getsignal(number) for number in _ENDING_SIGNALS}
        try:
            asyncio.run(self._live())
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for number in (signal.SIGTSTP, signal.SIGCONT):  # the driver's would redraw
                signal.signal(number, signal.SIG_DFL)
        return self._report()

    async def _open_workspace(self) -> None:
        for module in _ENGINE:
            await asyncio.to_thread(import_module, module)
        from core.operations.on_record import follow_even_without_git
        from core.operations.workspace import Workspace

        app = self.app
        app.state.workspace = Workspace(
            self._selection, on_change=app.changed, lend_terminal=app.lend_terminal
        )
        await follow_even_without_git(app.state.workspace)

    async def _follow(self) -> None:
        await self.app.started.wait()
        try:
            await asyncio.create_task(self._open_workspace(), context=self.app.own_context)
        except Exception as error:
            self.app.bug = self.app.bug or error
            self.app.leave()

    def _signalled(self, number: int) -> None:
        if number == signal.SIGHUP:
            self.app.hang_up()
        elif number == signal.SIGTERM or not self.app.lent:  # else it is another program's Ctrl-C
            self._stopped_by = number
            self.app.leave()

    async def _live(self) -> None:
        app, loop = self.app, asyncio.get_running_loop()
        for number in _ENDING_SIGNALS:
            loop.add_signal_handler(number, self._signalled, number)
        following = asyncio.create_task(self._follow())
        try:
            await app.run_async(mouse=not os.environ.get("GITOPS_TUI_NO_MOUSE"))
            if app.hung_up:
                _let_go_of_terminal()
            elif app.bug and app.state.is_busy:
                sys.stderr.write("The console failed. Its run goes on; Ctrl-C aborts it.\n")
            if app.hung_up or app.bug:
                await self._finish_runs()
        finally:
            await app.state.stop_work()
            await stop([following])
            if app.state.workspace:
                await app.state.workspace.close()

    async def _finish_runs(self) -> None:
        """Nobody is left to approve the next wave, so a run that pauses ends there."""
        state = self.app.state
        while self._stopped_by is None and state.is_busy:
            for each in state.projects:
                each.read_own_run(state.clock())
                if each.run and each.status.running and each.status.running.paused:
                    each.run.abort()
            if state.rollout:
                state.rollout.run.proceed(go_on=False)
            await asyncio.sleep(0.1)

    def _report(self) -> int:
        """The last run's result stays in the scrollback."""
        app, lines = self.app, []
        runs = [(each.status, each.run.finished) for each in app.state.projects if each.run]
        for status, finished in runs:
            if finished and status.own_run:
                what = f"{status.view.name}: {status.own_run.what} {finished.outcome}"
                lines.append(f"{what}: {finished.message}")
        if rollout := app.state.rollout:
            lines.append(f"{rollout.look.word}: {rollout}")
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
        failed |= rollout is not None and not rollout.run.went_well
        return int(app.hung_up and failed)


def _let_go_of_terminal() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
