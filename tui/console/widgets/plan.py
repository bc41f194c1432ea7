"""The diffs of many objects as one text: the whole plan, or what a past sync changed."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain

from core.model.errors import GitopsError
from core.model.text import counted
from core.operations.plan import highlights_of
from core.plan.values import Action, Highlight, Task
from tui.console.background import OnDemand
from tui.console.host import host_of
from tui.console.last_seen import LastSeen
from tui.console.state.project_status import ProjectStatus
from tui.console.text.diff_layout import Style, is_heavy, page_of
from tui.console.text.highlight_lines import highlight_lines
from tui.console.text.summary import plan_warnings, remark_lines, trouble
from tui.console.widgets.views import FAR, TextView
from tui.presentation.lines import BLANK, Line, prose, spread, under, wrap
from tui.presentation.plan import counts, in_console, is_worth_showing, remarks
from tui.presentation.signs import look_of

Explain = Callable[[Task], Awaitable[Task]]
_WHOLE = (Action.CREATE, Action.PRUNE)
_AHEAD = 1000  # lines below the screen that are laid out; the rest wait to be scrolled to


class Diffs(TextView):
    titles = ("Cluster", "Git")

    def __init__(self, style: Callable[[], Style], explain: Explain) -> None:
        super().__init__()
        self.tasks: Sequence[Task] = ()
        self.now = 0.0
        self._diff_style, self._explain = style, explain
        self._laying_out = OnDemand(self)
        self._sections: list[list[Line]] = []
        self._version = 0
        self._seen = LastSeen()
        self._body: list[Line] = []
        self._stops: list[int] = []

    def opening(self, width: int) -> list[Line]:
        return []

    def lead_in(self, task: Task, width: int) -> list[Line]:
        return []

    def heading(self, task: Task, width: int) -> Line:
        look = look_of(task)
        left = [(f" {look.sign} ", look.role), (str(task.key), "title")]
        return under(spread(left, [(f" {look.word} ", look.role)], width), "bar")

    def update(self, width: int) -> None:
        subject = (id(self.tasks), self._diff_style(), width)
        if self._laying_out.want(
            subject, partial(self._lay_out_sections, self.tasks, *subject[1:])
        ):
            self._version += 1
        if self._seen.changed(self._version):
            sections = self._sections[: len(self.tasks)]
            self._body = list(chain.from_iterable(sections))
            self._stops = [0, *accumulate(map(len, sections))][:-1]
        opening, left = self.opening(width), len(self.tasks) - len(self._stops)
        rest = [[(f"… {counted(left, 'more object')}", "dim")]] if left > 0 else []
        self.lines = [*opening, *self._body, *rest]
        self.stops = [len(opening) + stop for stop in self._stops]

    def move(self, by: int) -> None:
        super().move(by)
        self.follows = by >= FAR  # the end moves until everything is laid out

    def _needs_more_than(self, lines: int) -> bool:
        return bool(self.needle) or self.follows or lines < self.top + _AHEAD

    async def _section(self, task: Task, style: Style, width: int) -> list[Line]:
        lines = [*self.lead_in(task, width), self.heading(task, width)]
        lines += remark_lines(remarks(task, in_console), width)
        if task.changes or (task.action in _WHOLE and not task.renamed_to):
            lay_out = partial(page_of, task, style, width, self.now, titles=self.titles)
            lines += (
                await asyncio.to_thread(lay_out) if is_heavy(task, style) else lay_out()
            ).lines
        return [*lines, BLANK] if lines[-1] else lines

    async def _lay_out_sections(self, tasks: Sequence[Task], style: Style, width: int) -> None:
        """Diffs first and origins later. Each section takes the place of the one before it."""
        laid = explained = length = 0
        while explained < len(tasks):
            if laid < len(tasks) and self._needs_more_than(length):
                n, laid = laid, laid + 1
                self._sections[n : n + 1] = [await self._section(tasks[n], style, width)]
                length += len(self._sections[n])
                if laid == len(tasks) or not self._needs_more_than(length):
                    del self._sections[laid:]
            elif explained < laid:
                n, explained = explained, explained + 1
                with suppress(GitopsError):  # the diff stands without them
                    if (task := await self._explain(tasks[n])) is not tasks[n]:
                        self._sections[n] = await self._section(task, style, width)
            else:
                await asyncio.sleep(0.1)
                continue
            self._version += 1
            host_of(self).changed()
            await asyncio.sleep(0)


class PlanPane(Diffs):
    title = "Plan"
    takes_focus = True

    def __init__(self, status: ProjectStatus, style: Callable[[], Style], explain: Explain) -> None:
        super().__init__(style, explain)
        self.status = status
        self._plan_seen = LastSeen()
        self._content: object = None
        self._highlights: tuple[Highlight, ...] = ()

    def opening(self, width: int) -> list[Line]:
        lines = trouble(self.status, width)
        if plan := self.status.listed:
            lines += (
                wrap(counts(plan), width) if counts(plan) else prose("No change.", width, "dim")
            )
            lines += highlight_lines(self._highlights, (), width, "the approval dialog")
            lines += [*plan_warnings(plan, self.status.now, width), BLANK]
        return lines

    async def _lay_out_sections(self, tasks: Sequence[Task], style: Style, width: int) -> None:
        self._highlights = await asyncio.to_thread(highlights_of, tasks)
        host_of(self).changed()
        await super()._lay_out_sections(tasks, style, width)

    def update(self, width: int) -> None:
        plan, self.now = self.status.listed, self.status.now
        if self._plan_seen.changed(plan):
            tasks = list(filter(is_worth_showing, plan.tasks)) if plan else []
            content = [(task, task.before, task.after) for task in tasks]
            if content != self._content:
                self.tasks, self._content = tasks, content
        super().update(width)
