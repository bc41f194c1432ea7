"""The object under the cursor: its state, and what a sync would change in it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.model.errors import GitopsError
from core.model.plan import Action, Task
from tui.background import Background
from tui.panes.diff_layout import Mode, Page, is_heavy, page_of
from tui.panes.objects import Child, ObjectsPane, Row, family
from tui.panes.summary import remark_lines, summary, trouble
from tui.presentation.changes import origin_text
from tui.presentation.plan import remarks
from tui.presentation.signs import health_line, look_of
from tui.project_status import ProjectStatus
from tui.widgets.lines import BLANK, Line, joined, prose, spread, wrap
from tui.widgets.viewport import TextView, Watch

_REST = 0.08  # how long the cursor must stay before Git is asked where fields came from
_MOST_EVENTS = 5


def _same(old: Task | None, new: Task) -> bool:
    return old is new or (old == new and (old.before, old.after) == (new.before, new.after))


class DiffPane(TextView):
    title = "Diff"

    def __init__(
        self,
        status: ProjectStatus,
        objects: ObjectsPane,
        explain: Callable[[Task], Awaitable[Task]],
        background: Background,
    ) -> None:
        super().__init__()
        self.status = status
        self.mode = Mode.FIELDS
        self._objects = objects
        self._explain = explain
        self._background = background
        self._subject: object = None
        self._task: Task | None = None  # as planned
        self._shown: Task | None = None  # with origins, once they are known
        self._page = Page()
        self._seek = False
        self._head: list[Line] = []
        self._plan_watch, self._page_watch, self._head_watch = Watch(), Watch(), Watch()
        self._explaining: asyncio.Task[None] | None = None
        self._laying_out: asyncio.Task[None] | None = None

    def next_mode(self) -> None:
        modes = list(Mode)
        self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]
        self._subject = None

    def text(self) -> str:
        task = self._objects.current
        if isinstance(task, Task) and self.mode is not Mode.FIELDS:
            from core.yamlio import dump_documents

            return dump_documents(filter(None, [task.after or task.before]))
        return super().text()

    def update(self, width: int) -> None:
        row = self._objects.current
        subject = (self._objects.identity(row) if row else None, self.status.view.error is None)
        if subject != self._subject:
            self._subject, self.top, self._seek = subject, 0, self.status.current
            self._page, self._page_watch = Page(), Watch()
        if isinstance(row, Task):
            self._follow(row, width)
        status = self.status
        if self._head_watch.changed(
            row, status.view, status.link, status.config_error, self.mode, width
        ):
            self._head = trouble(status, width) + self._about(row, width)
        head = self._head
        self.lines = [*head, *self._page.lines]
        self.stops = [len(head) + stop for stop in self._page.stops]
        if self._seek and self.stops:
            self._seek = False
            if self.mode is not Mode.FIELDS and self.stops[0] >= self.height - 2:
                self.top = self.stops[0] - self.height // 3

    def _follow(self, task: Task, width: int) -> None:
        replaced = not _same(self._task, task)
        self._task = task
        if replaced:
            self._shown = task
            if self._explaining:
                self._explaining.cancel()
        idle = self._explaining is None or self._explaining.done()
        # An equal task of a later plan may have moved to other lines.
        if (replaced or idle) and (self._plan_watch.changed(self.status.view.plan) or replaced):
            self._explaining = self._background.start(self._add_origins(task))
        assert self._shown is not None
        if self._page_watch.changed(self._shown, self.mode, width):
            if self._laying_out:
                self._laying_out.cancel()
            if is_heavy(self._shown, self.mode):
                self._page = self._page if self._page.lines else Page([[("Comparing…", "dim")]])
                self._laying_out = self._background.start(self._lay_out(self._shown, width))
            else:
                self._page = page_of(self._shown, self.mode, width, self.status.now)

    async def _add_origins(self, task: Task) -> None:
        if task.changes:
            await asyncio.sleep(_REST)
            with suppress(GitopsError):  # the diff stands without them
                explained = await self._explain(task)
                if explained != self._shown:
                    self._shown = explained

    async def _lay_out(self, task: Task, width: int) -> None:
        subject = self._subject
        await asyncio.sleep(0.03)  # a thread cannot be cancelled, so start none while scrolling
        page = await asyncio.to_thread(page_of, task, self.mode, width, self.status.now)
        if subject == self._subject:
            self._page = page

    def _about(self, row: Row | None, width: int) -> list[Line]:
        if isinstance(row, Task):
            return self._object(row, width)
        return (
            self._dependant(row, width) if isinstance(row, Child) else summary(self.status, width)
        )

    def _object(self, task: Task, width: int) -> list[Line]:
        look = look_of(task)
        health = self.status.view.health.get(task.key)
        absent = task.action in (Action.CREATE, Action.HOOK, Action.UNKNOWN)
        state = [
            [(f"{look.sign} {look.word}", look.role)],
            health_line(health) if health and not absent else BLANK,
        ]
        lines = wrap([(str(task.key), "title")], width)
        if self.mode is not Mode.FIELDS:
            lines[-1] = spread(lines[-1], [(f" {self.mode}", "dim")], width)
        lines += wrap(joined(state), width)
        lines += remark_lines(remarks(task), width)
        if task.origin and not task.changes:
            lines += prose(origin_text(task.origin), width, "dim")
        if health and not health.settled:
            ailing = family(self.status.view.dependants.get(task.key, ()))
            for child in [c.dependant for c in ailing if not c.dependant.health.settled][:5]:
                named = [(f"{child.key.kind} {child.key.name} ", ""), *health_line(child.health)]
                lines += wrap(named, width, [("└ ", "border")])
        return [*lines, BLANK]

    def _dependant(self, row: Child, width: int) -> list[Line]:
        key = row.dependant.key
        lines = wrap([(str(key), "title")], width) + wrap(health_line(row.dependant.health), width)
        for event in [e for e in self.status.view.events if e.key == key][:_MOST_EVENTS]:
            role = "warning" if event.warning else "dim"
            lines += [BLANK, *wrap([(event.reason, role), (f" {event.message}", "")], width)]
        return [*lines, BLANK, *prose(f"{self.status.keys['logs']} shows its log.", width, "dim")]
