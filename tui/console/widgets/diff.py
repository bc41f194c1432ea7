"""The object under the cursor: its state, and what a sync would change in it."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial

from textual.worker import Worker

from core.build.values import Origin
from core.health.values import Health
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.operations.project import Project
from core.plan.values import Action, Task
from core.session.values import pods_in
from core.yamlio import dump_documents
from tui.console.background import CURSOR_REST, in_background
from tui.console.last_seen import LastSeen
from tui.console.state.log_feed import LogFeed
from tui.console.state.project_status import ProjectStatus
from tui.console.text.bars import rule
from tui.console.text.cause import LOG_LINES, ailing_pods, cause_lines, container_lines, culprit
from tui.console.text.diff_layout import Mode, Page, Style, is_heavy, page_of
from tui.console.text.object_rows import Child, Row
from tui.console.text.summary import remark_lines, summary, trouble
from tui.console.widgets.objects import ObjectsPane
from tui.console.widgets.views import TextView
from tui.presentation.changes import by_weight, origin_text
from tui.presentation.lines import BLANK, Line, joined, prose, width_of, wrap
from tui.presentation.plan import in_console, remarks
from tui.presentation.signs import health_line, look_of


def _same(old: Task | None, new: Task) -> bool:
    return old is new or (old == new and (old.before, old.after) == (new.before, new.after))


class DiffPane(TextView):
    title = "Diff"

    def __init__(self, status: ProjectStatus, objects: ObjectsPane, project: Project) -> None:
        super().__init__()
        self.status = status
        self.style = Style()
        self._feed = LogFeed(project, self, LOG_LINES)
        self._objects = objects
        self._inspector = project.inspector
        self._subject: object = None
        self._planned: Task | None = None  # as planned
        self._shown: Task | None = None  # with origins, once they are known
        self._page = Page()
        self._seek = False
        self._head: list[Line] = []
        self._plan_seen, self._page_seen, self._head_seen = LastSeen(), LastSeen(), LastSeen()
        self._row_seen = LastSeen()
        self._explaining: Worker[None] | None = None
        self._laying_out: Worker[None] | None = None

    def restyle(self, style: Style) -> None:
        self.style, self._subject = style, None

    def text(self) -> str:
        task = self._objects.current
        if isinstance(task, Task) and self.style.mode is not Mode.FIELDS:
            task = self._inspector.with_object(task)
            return dump_documents(filter(None, [task.after or task.before]))
        return super().text()

    async def origins(self) -> dict[Origin, str]:
        """The lines of Git that set what differs in the object, or else where it begins."""
        task = self._objects.current
        if not isinstance(task, Task):
            return {}
        task = await self._inspector.explain(self._inspector.with_object(task))
        fields = {each.origin: each.path for each in by_weight(task.changes) if each.origin}
        return fields or ({task.origin: task.key.name} if task.origin else {})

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
                    self._feed.want(pod.key, container.name)
        inputs = (row, self._shown, status.view, status.link, status.config_error, self.style)
        if self._head_seen.changed(*inputs, self._feed.version, width):
            about, wrong = self._about(row, width), trouble(status, width)
            # In an outage, why it is down matters more than why Git cannot be read.
            self._head = [*about, *wrong] if ailing and status.sees_cluster else [*wrong, *about]
        head = self._head
        self.lines = [*head, *self._page.lines]
        self.stops = [len(head) + stop for stop in self._page.stops]
        if self._seek and self.stops:
            self._seek = False
            if self.style.mode is not Mode.FIELDS and self.stops[0] >= self.height - 2:
                self.top = self.stops[0] - self.height // 3

    def _follow(self, row: Task, width: int) -> None:
        new_row = self._row_seen.changed(row)
        task = (
            self._inspector.with_object(row) if new_row or self._planned is None else self._planned
        )
        replaced = not _same(self._planned, task)
        self._planned = task
        if replaced:
            self._shown = task
            if self._explaining:
                self._explaining.cancel()
        idle = self._explaining is None or self._explaining.is_finished
        # An equal task of a later plan may have moved to other lines.
        if (replaced or idle) and (self._plan_seen.changed(self.status.view.plan) or replaced):
            self._explaining = None
            if task.changes or task.action is Action.HOOK:
                self._explaining = in_background(self, partial(self._add_origins, task))
        assert self._shown is not None
        if self._page_seen.changed(self._shown, self.style, width):
            if self._laying_out:
                self._laying_out.cancel()
            if is_heavy(self._shown, self.style):
                self._page = self._page if self._page.lines else Page([[("Comparing…", "dim")]])
                self._laying_out = in_background(self, partial(self._compare, self._shown, width))
            else:
                self._page = page_of(self._shown, self.style, width, self.status.now)

    async def _add_origins(self, task: Task) -> None:
        await asyncio.sleep(CURSOR_REST)
        with suppress(GitopsError):  # the diff stands without them
            explained = await self._inspector.explain(task)
            if explained != self._shown:
                self._shown = explained

    async def _compare(self, task: Task, width: int) -> None:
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
        if isinstance(row, Task) and self.status.has_health(row):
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
        log = [line for line in self._feed.lines if line.pod in pods]
        return cause_lines(self.status, key, owner, log, width, self.height)

    def _object(self, task: Task, width: int) -> list[Line]:
        look, health = look_of(task), self._health(task)
        state = [
            [(f"{look.sign} {look.word}", look.role)] if self.status.view.plan else BLANK,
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
