"""The object under the cursor: its state, and what a sync would change in it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.health.values import Health
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.plan.values import Action, Task
from core.session.values import pods_in
from tui.background import CURSOR_REST, Background
from tui.log_feed import LogFeed
from tui.panes.cause import ailing_pods, cause_lines, container_lines, culprit
from tui.panes.diff_layout import Mode, Page, Style, is_heavy, page_of
from tui.panes.object_rows import Child, Row
from tui.panes.objects import ObjectsPane
from tui.panes.summary import remark_lines, summary, trouble
from tui.presentation.changes import origin_text
from tui.presentation.lines import BLANK, Line, joined, prose, width_of, wrap
from tui.presentation.plan import in_console, remarks
from tui.presentation.signs import health_line, look_of
from tui.project_status import ProjectStatus
from tui.widgets.bars import rule
from tui.widgets.last_seen import LastSeen
from tui.widgets.viewport import TextView


def _same(old: Task | None, new: Task) -> bool:
    return old is new or (old == new and (old.before, old.after) == (new.before, new.after))


class _PageAhead:
    """The page of the row that the cursor is heading for, laid out between two keys."""

    def __init__(
        self, objects: ObjectsPane, with_object: Callable[[Task], Task], background: Background
    ) -> None:
        self._objects, self._with_object, self._background = objects, with_object, background
        self._cursor = 0
        self._ready: tuple[Task, Style, int, Page] | None = None

    def page_for(self, task: Task, style: Style, width: int) -> Page | None:
        ready, self._ready = self._ready, None
        return (
            ready[3] if ready and _same(ready[0], task) and ready[1:3] == (style, width) else None
        )

    def prepare(self, style: Style, width: int) -> None:
        was, self._cursor = self._cursor, self._objects.cursor
        if abs(step := self._cursor - was) == 1:
            self._background.start(self._lay_out(self._cursor + step, style, width))

    async def _lay_out(self, number: int, style: Style, width: int) -> None:
        await asyncio.sleep(0.01)  # the frame leaves first
        for row in self._objects.rows[number : number + 1]:
            if isinstance(row, Task) and not is_heavy(task := self._with_object(row), style):
                page = page_of(task, style, width, self._objects.status.now)
                self._ready = (task, style, width, page)


class DiffPane(TextView):
    title = "Diff"

    def __init__(
        self,
        status: ProjectStatus,
        objects: ObjectsPane,
        with_object: Callable[[Task], Task],
        explain: Callable[[Task], Awaitable[Task]],
        background: Background,
        log: LogFeed,
    ) -> None:
        super().__init__()
        self.status = status
        self.style = Style()
        self._log = log
        self._objects = objects
        self._with_object, self._explain = with_object, explain
        self._background = background
        self._subject: object = None
        self._task: Task | None = None  # as planned
        self._shown: Task | None = None  # with origins, once they are known
        self._page = Page()
        self._ahead = _PageAhead(objects, with_object, background)
        self._seek = False
        self._head: list[Line] = []
        self._plan_seen, self._page_seen, self._head_seen = LastSeen(), LastSeen(), LastSeen()
        self._row_seen = LastSeen()
        self._explaining: asyncio.Task[None] | None = None
        self._laying_out: asyncio.Task[None] | None = None

    def restyle(self, style: Style) -> None:
        self.style, self._subject = style, None

    def text(self) -> str:
        task = self._objects.current
        if isinstance(task, Task) and self.style.mode is not Mode.FIELDS:
            from core.yamlio import dump_documents

            task = self._with_object(task)
            return dump_documents(filter(None, [task.after or task.before]))
        return super().text()

    def update(self, width: int) -> None:
        row = self._objects.current
        subject = (self._objects.identity(row) if row else None, self.status.view.error is None)
        if subject != self._subject:
            self._subject, self.top, self._seek = subject, 0, self.status.current
            self._page, self._page_seen = Page(), LastSeen()
        if isinstance(row, Task):
            self._follow(row, width)
        status, ailing = self.status, self._ailing(row)
        if ailing:
            self._seek = False  # the cause comes first
            for pod in ailing_pods(status.view, ailing)[:1]:
                if container := culprit(pod):
                    self._log.want(pod.key, container.name)
        inputs = (row, self._shown, status.view, status.link, status.config_error, self.style)
        if self._head_seen.changed(*inputs, self._log.version, width):
            self._head = trouble(status, width) + self._about(row, width)
        head = self._head
        self.lines = [*head, *self._page.lines]
        self.stops = [len(head) + stop for stop in self._page.stops]
        if self._seek and self.stops:
            self._seek = False
            if self.style.mode is not Mode.FIELDS and self.stops[0] >= self.height - 2:
                self.top = self.stops[0] - self.height // 3

    def _follow(self, row: Task, width: int) -> None:
        new_row = self._row_seen.changed(row)
        task = self._with_object(row) if new_row or self._task is None else self._task
        replaced = not _same(self._task, task)
        self._task = task
        if replaced:
            self._shown = task
            if self._explaining:
                self._explaining.cancel()
        idle = self._explaining is None or self._explaining.done()
        # An equal task of a later plan may have moved to other lines.
        if (replaced or idle) and (self._plan_seen.changed(self.status.view.plan) or replaced):
            self._explaining = self._background.start(self._add_origins(task))
        assert self._shown is not None
        if self._page_seen.changed(self._shown, self.style, width):
            if self._laying_out:
                self._laying_out.cancel()
            if page := self._ahead.page_for(self._shown, self.style, width):
                self._page = page
            elif is_heavy(self._shown, self.style):
                self._page = self._page if self._page.lines else Page([[("Comparing…", "dim")]])
                self._laying_out = self._background.start(self._lay_out(self._shown, width))
            else:
                self._page = page_of(self._shown, self.style, width, self.status.now)
            if replaced:
                self._ahead.prepare(self.style, width)

    async def _add_origins(self, task: Task) -> None:
        if task.changes or task.action is Action.HOOK:
            await asyncio.sleep(CURSOR_REST)
            with suppress(GitopsError):  # the diff stands without them
                explained = await self._explain(task)
                if explained != self._shown:
                    self._shown = explained

    async def _lay_out(self, task: Task, width: int) -> None:
        subject = self._subject
        await asyncio.sleep(0.03)  # a thread cannot be cancelled, so start none while scrolling
        page = await asyncio.to_thread(page_of, task, self.style, width, self.status.now)
        if subject == self._subject:
            self._page = page

    def _about(self, row: Row | None, width: int) -> list[Line]:
        if isinstance(row, Task):
            return self._object(row, width)
        return (
            self._dependant(row, width) if isinstance(row, Child) else summary(self.status, width)
        )

    def _health(self, row: Row | None) -> Health | None:
        if isinstance(row, Task) and row.action not in (Action.CREATE, Action.UNKNOWN):
            health = self.status.view.health.get(row.key)
            return None if health and health.settled and row.action is Action.HOOK else health
        return row.dependant.health if isinstance(row, Child) else None

    def _ailing(self, row: Row | None) -> ObjectKey | None:
        health = self._health(row)
        return self._objects.key if health and not health.settled else None

    def _cause(self, row: Task | Child, width: int) -> list[Line]:
        if (key := self._ailing(row)) is None:
            return []
        owner = row.key if isinstance(row, Task) else row.owner
        pods = [pod.key.name for pod in ailing_pods(self.status.view, key)[:1]]
        log = [line for line in self._log.lines if line.pod in pods]
        return cause_lines(self.status, key, owner, log, width, self.height)

    def _object(self, task: Task, width: int) -> list[Line]:
        look, health = look_of(task), self._health(task)
        state = [
            [(f"{look.sign} {look.word}", look.role)],
            health_line(health) if health else BLANK,
        ]
        lines = wrap([(str(task.key), "title")], width) + wrap(joined(state), width)
        cause = self._cause(task, width)
        lines += [*cause, BLANK] if cause else []
        lines += remark_lines(remarks(task, in_console), width)
        if task.unlocked_by and not self.status.view.read_only:
            how = f"{self.status.keys['sync']} opens the dialog with that option."
            lines += prose(how, width, "dim", 2)
        shown = self._shown or task
        if task.action is Action.HOOK and shown.changes:
            lines += prose("~ changed since it last ran", width, "changed")
        origin = origin_text(task.origin) if task.origin and not shown.changes else ""
        label = joined([(text, "dim")] for text in (origin, self.style.label(width)) if text)
        if width_of(label) > width - 4:
            return [*lines, *wrap(label, width), BLANK]
        return [*lines, rule(label, width) if label else BLANK]

    def _dependant(self, row: Child, width: int) -> list[Line]:
        child = row.dependant
        lines = wrap([(str(child.key), "title")], width) + wrap(health_line(child.health), width)
        if cause := self._cause(row, width):
            return lines + cause
        for container in child.containers:
            lines += container_lines(container, width)
        for pod in pods_in(child.children):
            lines += wrap(
                [(f"{pod.key.name} ", ""), *health_line(pod.health)], width, [("└ ", "border")]
            )
        keys = self.status.keys
        hint = f"{keys['logs']} shows its log, {keys['live']} its YAML."
        return [*lines, BLANK, *prose(hint, width, "dim")]
