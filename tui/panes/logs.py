"""The log of one pod, followed."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from core.model.errors import as_failure
from core.model.keys import ObjectKey
from tui.background import Background
from tui.panes.hooks import log_lines
from tui.project_status import ProjectStatus
from tui.tracked_run import KEPT_LOG_LINES, log_line
from tui.widgets.lines import Line, prose, wrap
from tui.widgets.viewport import TextView, Watch


class LogsPane(TextView):
    title = "Logs"
    follows = True

    def __init__(self, status: ProjectStatus, background: Background) -> None:
        super().__init__()
        self.status = status
        self._background = background
        self._key: ObjectKey | None = None
        self._log: deque[str] = deque(maxlen=KEPT_LOG_LINES)
        self._received = 0
        self._ending = ""
        self._reading: asyncio.Task[None] | None = None
        self._watch = Watch()

    def follow(self, key: ObjectKey, log: AsyncIterator[str]) -> None:
        if self._reading:
            self._reading.cancel()
        self._key, self._ending, self._at_end, self._watch = key, "", True, Watch()
        self._log.clear()
        self._reading = self._background.start(self._read(log))

    async def _read(self, log: AsyncIterator[str]) -> None:
        try:
            async for text in log:
                self._log.append(log_line(text))
                self._received += 1
                self._background.on_change()
            self._ending = "The log has ended."
        except Exception as error:
            self._ending = str(as_failure(error))

    def text(self) -> str:
        return "\n".join(self._log)

    def update(self, width: int) -> None:
        if not self._watch.changed(self._received, self._ending, width):
            return
        if self._key is None:
            hint = f"Press {self.status.keys['logs']} on a pod, a Job or a workload."
            self.lines = prose(hint, width, "dim")
            return
        lines: list[Line] = wrap([(str(self._key), "title")], width)
        lines += [line for text in self._log for line in log_lines(text, width)]
        self.lines = lines + prose(self._ending or "Following…", width, "dim")
