"""The first frame, drawn while Textual and the cluster client are still to be imported."""

from __future__ import annotations

import shutil
import signal
import sys
import termios
import tty
from contextlib import suppress

from tui.console import Console
from tui.layout import compose
from tui.widgets.canvas import Canvas

ALTERNATE_SCREEN = "\x1b[?1049h"
ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
_NO_CURSOR_OR_WRAP = "\x1b[?25l\x1b[?7l"
_AS_IT_WAS = "\x1b[?7h\x1b[?1049l\x1b[?25h"


class Opening:
    """Holds the terminal until Textual's driver takes it over. Keys and signals wait for that."""

    def __init__(self, console: Console, canvas: Canvas) -> None:
        termios.tcdrain(0)  # in a shell's background it stops here, and reads no modes of others
        self.modes = termios.tcgetattr(0)
        self.holds_terminal = True
        waiting = list(self.modes)
        waiting[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.ISIG)
        waiting[tty.IFLAG] &= ~termios.ICRNL
        termios.tcsetattr(0, termios.TCSANOW, waiting)
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, (*ENDING_SIGNALS, signal.SIGTSTP))
        self._console, self._canvas = console, canvas

    def draw(self) -> None:
        console, size = self._console, shutil.get_terminal_size()
        rows = self._canvas.update(compose(console, *size).lines, console.theme, *size)
        _send(ALTERNATE_SCREEN + _NO_CURSOR_OR_WRAP + rows)

    def hand_over(self) -> None:
        self.holds_terminal = False
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def close(self) -> None:
        if self.holds_terminal:
            with suppress(OSError, termios.error):
                termios.tcsetattr(0, termios.TCSAFLUSH, self.modes)
                _send(_AS_IT_WAS)
            self.hand_over()


def _send(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
