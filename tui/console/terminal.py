"""What the console needs of a terminal that may be far away, slow, or gone."""

from __future__ import annotations

import base64
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from textual import events

from core.model.text import one_line
from tui.console.textual_internals import TerminalApp

_WHERE_IS_THE_CURSOR = "\x1b[6n"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_ANSWER_WITHIN = 5.0
_CATCH_UP_SECONDS = 0.05


def clipboard_sequence(text: str) -> str:
    """OSC 52, in the short wrapped pieces that GNU screen passes on."""
    sequence = f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
    return "".join(f"\x1bP{sequence[n : n + 76]}\x1b\\" for n in range(0, len(sequence), 76))


class RemoteTerminalApp(TerminalApp, inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        self.hung_up = self.leaving = False
        self.lent = 0  # logins, shells and editors that have the terminal
        self.holds_frames = False
        self._lending, self._holding = ExitStack(), ExitStack()
        self._titled = False
        self._answers = False  # the terminal reports its cursor when asked
        self._unanswered = 0
        self._asked_at = 0.0

    def on_mount(self) -> None:
        self._ask_for_cursor()
        self.set_interval(1, self._notice_hang_up)

    def _notice_hang_up(self) -> None:
        if self.terminal and self.terminal.dead:
            self.hang_up()

    def send(self, sequence: str) -> None:
        if self.terminal and not (self.terminal.behind or self.lent):
            self.terminal.write(sequence)

    def post_display_hook(self) -> None:
        """While the link is stalled, frames are skipped, and a run goes on."""
        if self.terminal and self.terminal.behind and not self.holds_frames:
            self.holds_frames = True
            self._holding.enter_context(self.batch_update())
            self.set_timer(_CATCH_UP_SECONDS, self._catch_up)

    def _catch_up(self) -> None:
        if self.terminal and self.terminal.behind:
            self.set_timer(_CATCH_UP_SECONDS, self._catch_up)
        else:
            self.holds_frames = False
            self._holding.close()
            self.screen.refresh(layout=True)

    def when_seen(self) -> float:
        """When the frame that was just sent is before the user's eyes, at the latest.

        The terminal's answer travels behind every key that was typed before the frame came, and
        `frames_seen` is then called with the true time.
        """
        if self._answers:
            self._ask_for_cursor()
        return time.monotonic() + _ANSWER_WITHIN * self._answers

    def frames_seen(self, moment: float) -> None:
        raise NotImplementedError

    def _ask_for_cursor(self) -> None:
        lost = time.monotonic() - self._asked_at > _ANSWER_WITHIN
        self._asked_at, self._unanswered = time.monotonic(), 1 if lost else self._unanswered + 1
        self.send(_WHERE_IS_THE_CURSOR)

    def on_cursor_position(self, event: events.CursorPosition) -> None:
        self._answers, self._unanswered = True, max(0, self._unanswered - 1)
        if not self._unanswered:
            self.frames_seen(event.time)

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        """Gives the terminal to another program, and takes it back however that ends."""
        if self.hung_up or self.is_headless or not self.is_running:
            yield
            return
        self.lent += 1
        if self.lent == 1:
            self._lending.enter_context(self.batch_update())
            self._lending.enter_context(self.suspend())
        try:
            yield
        finally:
            self.lent -= 1
            if not self.lent and self.is_running and not self.leaving:
                self._lending.close()

    def copy_to_clipboard(self, text: str) -> None:
        if "STY" in os.environ and "TMUX" not in os.environ:
            self.send(clipboard_sequence(text))
        else:
            super().copy_to_clipboard(text)

    def set_title(self, text: str) -> None:
        self.send(_SAVE_TITLE * (not self._titled) + f"\x1b]2;{one_line(text, 200)}\x1b\\")
        self._titled = True

    def ring(self) -> None:
        self.send("\a")

    def leave(self) -> None:
        if self._titled and not self.leaving:
            self.send(_RESTORE_TITLE)
        self.leaving = True
        self.exit()

    def hang_up(self) -> None:
        self.hung_up = True
        self.leave()
