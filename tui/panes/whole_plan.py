"""The diffs of many objects as one text: the whole plan, or what a past sync changed."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from core.model.errors import GitopsError
from core.model.plan import Action, Task
from core.model.text import counted
from tui.background import Background, OnDemand
from tui.panes.diff_layout import Style, is_heavy, page_of
from tui.panes.summary import plan_warnings, remark_lines, trouble
from tui.presentation.plan import counts, in_console, is_worth_showing, remarks
from tui.presentation.signs import look_of
from tui.project_status import ProjectStatus
from tui.widgets.lines import BLANK, Line, prose, spread, under, wrap
from tui.widgets.viewport import TextView, Watch

Explain = Callable[[Task], Awaitable[Task]]
_WHOLE = (Action.CREATE, Action.PRUNE)
_AHEAD = 1000  # lines below the screen that are laid out; the rest wait to be scrolled to


class Diffs(TextView):
    titles = ("Cluster", "Git")

    def __init__(
        self, background: Background, style: Callable[[], Style], explain: Explain
    ) -> None:
        super().__init__()
        self.tasks: Sequence[Task] = ()
        self.now = 0.0
        self._style, self._explain = style, explain
        self._laying_out = OnDemand(background)
        self._body: list[Line] = []
        self._stops: list[int] = []
        self._left = 0

    def opening(self, width: int) -> list[Line]:
        return []

    def heading(self, task: Task, width: int) -> Line:
        look = look_of(task)
        left = [(f" {look.sign} ", look.role), (str(task.key), "title")]
        return under(spread(left, [(f" {look.word} ", look.role)], width), "bar")

    def update(self, width: int) -> None:
        subject = (id(self.tasks), self._style(), width)
        if self._laying_out.want(subject, partial(self._lay_out, self.tasks, *subject[1:])):
            self._left = len(self.tasks)
        opening = self.opening(width)
        rest = [[(f"… {counted(self._left, 'more object')}", "dim")]] if self._left else []
        self.lines = [*opening, *self._body, *rest]
        self.stops = [len(opening) + stop for stop in self._stops]

    async def _lay_out(self, tasks: Sequence[Task], style: Style, width: int) -> None:
        body: list[Line] = []
        stops: list[int] = []
        for n, task in enumerate(tasks):
            with suppress(GitopsError):  # the diff stands without its origins
                task = await self._explain(task)
            lay_out = partial(page_of, task, style, width, self.now, titles=self.titles)
            stops.append(len(body))
            body += [self.heading(task, width), *remark_lines(remarks(task, in_console), width)]
            if task.changes or (task.action in _WHOLE and not task.renamed_to):
                page = await asyncio.to_thread(lay_out) if is_heavy(task, style) else lay_out()
                body += page.lines
            body += [BLANK] * bool(body[-1])
            self._left = len(tasks) - n - 1
            if len(body) > self.top + self.height:  # until then the old text keeps the place
                self._body, self._stops = body, stops
                self._laying_out.background.on_change()
            await asyncio.sleep(0)
            while self._left and len(body) > self.top + _AHEAD and not self.needle:
                await asyncio.sleep(0.1)
        self._body, self._stops, self._left = body, stops, 0


class PlanPane(Diffs):
    title = "Plan"
    takes_focus = True

    def __init__(
        self,
        status: ProjectStatus,
        background: Background,
        style: Callable[[], Style],
        explain: Explain,
    ) -> None:
        super().__init__(background, style, explain)
        self.status = status
        self._watch = Watch()
        self._content: object = None

    def opening(self, width: int) -> list[Line]:
        lines = trouble(self.status, width)
        if plan := self.status.listed:
            lines += (
                wrap(counts(plan), width) if counts(plan) else prose("No change.", width, "dim")
            )
            lines += [*plan_warnings(plan, self.status.now, width), BLANK]
        return lines

    def update(self, width: int) -> None:
        plan, self.now = self.status.listed, self.status.now
        if self._watch.changed(plan):
            tasks = list(filter(is_worth_showing, plan.tasks)) if plan else []
            content = [(task, task.before, task.after) for task in tasks]
            if content != self._content:
                self.tasks, self._content = tasks, content
        super().update(width)
