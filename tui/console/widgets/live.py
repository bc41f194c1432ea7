"""The object under the cursor as the cluster has it: conditions first, then its YAML."""

from __future__ import annotations

import asyncio
from functools import partial

from core.model.errors import as_failure
from core.model.keys import Json, ObjectKey, dig
from core.model.times import parse_time
from core.operations.project import Project
from core.yamlio import dump_documents
from tui.console.background import OnDemand
from tui.console.host import host_of
from tui.console.state.project_status import ProjectStatus
from tui.console.text.bars import rule
from tui.console.text.diff_layout import signed
from tui.console.widgets.objects import ObjectsPane
from tui.console.widgets.views import TextView
from tui.presentation.lines import BLANK, Line, prose, spread
from tui.presentation.syntax import yaml_text
from tui.presentation.times import clock

_READ_EVERY = 2.0
# For most types True is good; for these it is not.
_BAD_NEWS = ("Fail", "Pressure", "Degraded", "Stalled", "Error", "Unavailable", "Disruption")


def _conditions(body: Json, width: int, now: float) -> list[Line]:
    found = dig(body, "status", "conditions")
    lines: list[Line] = []
    for each in found if isinstance(found, list) else ():
        kind, status = str(dig(each, "type")), str(dig(each, "status"))
        good = status == ("False" if any(word in kind for word in _BAD_NEWS) else "True")
        role, moment = "good" if good else "warning", parse_time(dig(each, "lastTransitionTime"))
        left = [("= " if good else "! ", role), (f"{kind} ", "title"), (status, role)]
        left.append((f"  {dig(each, 'reason') or ''}", ""))
        since = f" {clock(moment, now)}" if moment and moment > 0 else ""
        lines.append(spread(left, [(since, "dim")], width))
        if message := dig(each, "message"):
            lines += prose(str(message), width, "dim", 2)
    return [rule([("Conditions", "")], width), *lines, BLANK] if lines else []


def _page(body: Json | None, width: int, now: float) -> list[Line]:
    if body is None:
        return prose("It is not in the cluster.", width, "dim")
    rows = (row for line in yaml_text(body).coloured() for row in signed(line, " ", width))
    return [*_conditions(body, width, now), rule([("YAML", "")], width), *rows]


class LivePane(TextView):
    title = "Live"
    takes_focus = True

    def __init__(self, status: ProjectStatus, objects: ObjectsPane, project: Project) -> None:
        super().__init__()
        self.status = status
        self._objects, self._project = objects, project
        self._reading = OnDemand(self)
        self._key: ObjectKey | None = None
        self._body: Json | None = None

    def text(self) -> str:
        return dump_documents(filter(None, [self._body]))

    def pinned(self, width: int) -> list[Line]:
        key = self._objects.key
        return [spread([(str(key), "title")], [(" in the cluster", "dim")], width)] if key else []

    def update(self, width: int) -> None:
        key = self._objects.key
        if key != self._key or key is None:
            hint = "Reading…" if key else "Choose an object in the list."
            self._key, self._body, self.top = key, None, 0
            self.lines = prose(hint, width, "dim")
        if key:
            self._reading.want((key, width), partial(self._read, key, width))

    async def _read(self, key: ObjectKey, width: int) -> None:
        drawn: object = ()
        while True:
            try:
                body = await self._project.inspector.live_object(key)
            except Exception as error:
                body, drawn = None, ()
                lines = prose(f"? It cannot be read: {as_failure(error)}", width, "warning")
            else:
                if body != drawn:
                    lines, drawn = (
                        await asyncio.to_thread(_page, body, width, self.status.now),
                        body,
                    )
            if key == self._key:
                self._body, self.lines = body, lines
                host_of(self).changed()
            await asyncio.sleep(_READ_EVERY)
