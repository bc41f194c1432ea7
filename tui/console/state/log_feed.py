"""The latest lines of an object's pods, in the order of their time."""

from __future__ import annotations

from bisect import insort
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING

from textual.dom import DOMNode

from core.model.errors import as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.model.text import one_line
from core.session.values import LogLine
from tui.console.background import OnDemand
from tui.console.host import host_of

if TYPE_CHECKING:
    from core.operations.project import Project

KEPT_LOG_LINES = 2000


def log_line(text: str) -> str:
    """As it is kept: clipped, so that a log of huge lines cannot fill the memory."""
    return one_line(text.rstrip("\r\n").replace("\t", "    "), 1900)


class LogFeed:
    def __init__(self, project: Project, node: DOMNode, tail: int = 200) -> None:
        self.lines: list[LogLine] = []
        self.version = 0  # it grows whenever the lines change
        self._project, self._node, self._tail = project, node, tail
        self._reading = OnDemand(node)

    def want(self, key: ObjectKey, container: str | None = None, since: float = 0.0) -> None:
        """To be called each time that it is redrawn."""
        subject = (key, container, since)
        if self._reading.want(subject, partial(self._read, *subject)):
            self.lines, self.version = [], self.version + 1

    async def _read(self, key: ObjectKey, container: str | None, since: float) -> None:
        lines: list[LogLine] = []  # those from before a rest stay until new ones come

        def keep(line: LogLine) -> None:
            insort(lines, replace(line, text=log_line(line.text)), key=lambda each: each.time)
            del lines[:-KEPT_LOG_LINES]
            self.lines, self.version = lines, self.version + 1
            host_of(self._node).changed()

        try:
            log = self._project.inspector.logs(
                key, container=container, tail=self._tail, since=since
            )
            async with aclosing(log):
                async for line in log:
                    keep(line)
        except Exception as error:
            keep(LogLine("", "", lines[-1].time if lines else 0.0, str(as_failure(error)), True))
