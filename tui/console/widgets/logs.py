"""The logs of the pods under the cursor, merged and followed."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from functools import lru_cache
from itertools import cycle
from pathlib import Path

from core.folders import state_folder
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.text import counted
from core.model.times import format_time
from core.operations.project import Project
from core.session.values import LogLine
from tui.console.last_seen import LastSeen
from tui.console.state.log_feed import LogFeed
from tui.console.state.project_status import ProjectStatus
from tui.console.text.log_lines import log_text
from tui.console.widgets.objects import ObjectsPane
from tui.console.widgets.views import TextView
from tui.console.word_filter import passes
from tui.presentation.lines import Line, Span, joined, prose, spread, wrap

_POD_ROLES = ("accent", "syntax_number", "busy", "syntax_string", "good")


@lru_cache(maxsize=8192)
def _rows(line: LogLine, label: Span, stamped: bool, wrapped: bool, width: int) -> list[Line]:
    stamp = time.strftime("%H:%M:%S ", time.localtime(line.time)) if stamped else ""
    lead = [(stamp, "dim"), label, ("│ ", "border")]
    if not wrapped:
        return [[*lead, log_text(line)]]
    return wrap([log_text(line)], width, lead, [(f"{'':{len(stamp + label[0])}}│   ", "border")])


class LogsPane(TextView):
    title = "Logs"
    follows = True
    takes_focus = True

    def __init__(self, status: ProjectStatus, objects: ObjectsPane, project: Project) -> None:
        super().__init__()
        self.status = status
        self.key: ObjectKey | None = None
        self.container: str | None = None  # None: all
        self.filter = ""
        self.wrapped, self.stamped = True, False
        self._objects, self._feed = objects, LogFeed(project, self)
        self._seen = LastSeen()

    @property
    def containers(self) -> list[str]:
        pods = self.status.view.pods_of(self.key) if self.key else ()
        return list(dict.fromkeys(each.name for pod in pods for each in pod.containers))

    def choose(self, container: str | None) -> None:
        self.container, self.at_end = container, True

    def follow_cursor(self) -> None:
        """A row without pods leaves the log as it is."""
        key = self._objects.key
        if key and key != self.key and self.status.view.pods_of(key):
            self.key = key
            self.choose(None)

    def text(self) -> str:
        return "\n".join(line.text for line in self._kept() if not line.remark)

    def set_filter(self, text: str) -> None:
        self.filter, self.at_end = text.strip(), True

    def _kept(self) -> list[LogLine]:
        return [line for line in self._feed.lines if passes(self.filter, line.text)]

    def save(self) -> Path:
        """What the pane holds, masked as it is there, in a file that only the user can read."""
        lines = [line for line in self._kept() if not line.remark]
        if self.key is None or not lines:
            raise GitopsError("There is no log here to save.")
        name = re.sub(r"[^\w.-]", "_", f"{self.key.kind}-{self.key.name}".lower())
        stamp = time.strftime("%Y%m%d-%H%M%S", time.localtime(self.status.now))
        text = "".join(f"{format_time(x.time)} {x.pod} {x.container} {x.text}\n" for x in lines)
        try:
            path = state_folder() / f"{name}-{stamp}.log"
            path.touch(0o600)
            path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise GitopsError(f"The log cannot be saved: {error.strerror}") from None
        return path

    def pinned(self, width: int) -> list[Line]:
        self.follow_cursor()
        if self.key is None:
            return []
        pods = self.status.view.pods_of(self.key)
        facts = [
            counted(len(pods), "pod") if self.key.kind != "Pod" else "",
            self.container or ("all containers" if len(self.containers) > 1 else ""),
            f"with {self.filter}" * bool(self.filter),
            "following" if self.at_end else "scrolled up",
        ]
        right = joined(([(fact, "dim")] for fact in facts if fact), ", ")
        return [spread([(f"{self.key.kind} {self.key.name}", "title")], [(" ", ""), *right], width)]

    def update(self, width: int) -> None:
        unreadable = self.status.view.pods_unreadable
        if self.key is None:
            hint = f"Press {self.status.keys['logs']} on a pod, a Job or a workload."
            self.lines = prose(
                f"? Pods are unknown: {unreadable}" if unreadable else hint, width, "dim"
            )
            return
        self._feed.want(self.key, self.container)
        if not self._seen.changed(
            self._feed.version, self.wrapped, self.stamped, self.filter, width
        ):
            return
        sources = {(line.pod, line.container) for line in self._feed.lines if line.pod}
        pods, containers = ({source[n] for source in sources} for n in range(2))
        labels = {
            (pod, container): f"{pod.rpartition('-')[2][-8:]} " * (len(pods) > 1)
            + f"{container[:16]} " * (len(containers) > 1)
            for pod, container in sources
        }
        roles = defaultdict(str, zip(sorted(pods), cycle(_POD_ROLES), strict=False))
        cells = max(map(len, labels.values()), default=0)
        self.lines = [
            row
            for line in self._kept()
            for label in [
                (labels.get((line.pod, line.container), "").ljust(cells), roles[line.pod])
            ]
            for row in _rows(line, label, self.stamped, self.wrapped, width)
        ] or prose(
            "No line matches." if self._feed.lines else "Nothing is logged yet.", width, "dim"
        )
