"""Lays a task's diff out for a width, in one column or two."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import Struct, field

from core.model.times import parse_time
from core.plan.values import Task
from tui.presentation.changes import (
    by_weight,
    field_diff,
    object_diff,
    origin_text,
    owner_text,
    short_path,
)
from tui.presentation.diff import Changed, Equal, Folded, Stretch
from tui.presentation.lines import BLANK, Line, fit, plain, prose, width_of, wrap
from tui.presentation.times import clock

# Narrower columns break most lines of a manifest.
SIDE_BY_SIDE_FROM = 96
_SIDES = {"-": "removed", "+": "added"}


class Mode(StrEnum):
    FIELDS = "fields"
    UNIFIED = "YAML"
    SIDE_BY_SIDE = "side by side"


class Style(NamedTuple):
    mode: Mode = Mode.FIELDS
    folded: bool = True

    def next_mode(self) -> Style:
        modes = list(Mode)
        return self._replace(mode=modes[(modes.index(self.mode) + 1) % len(modes)])

    def label(self, width: int) -> str:
        if self.mode is Mode.SIDE_BY_SIDE and width < SIDE_BY_SIDE_FROM:
            return "YAML; too narrow for two columns"
        return "" if self.mode is Mode.FIELDS else self.mode


class Page(Struct):
    lines: list[Line] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)  # where changes begin

    def stop(self) -> None:
        self.stops.append(len(self.lines))


def signed(line: Line, sign: str, width: int) -> list[Line]:
    text = plain(line[:3])
    # The rest of a long line goes deeper than its start, or it would read as another key.
    indent = min(len(text) - len(text.lstrip(" ")), width // 3)
    if sign not in _SIDES:
        return wrap(line, width, [("  ", "")], [(" " * (indent + 4), "")])
    ground = f"{_SIDES[sign]}_line"
    lead = (f"{sign} ", f"{ground} {_SIDES[sign]}")
    rows = wrap(line, width, [lead], [(" " * (indent + 4), ground)])
    return [[*row, (" " * (width - width_of(row)), ground)] for row in rows]


def _fold(stretch: Folded, width: int) -> Line:
    label = f"  {stretch}"
    within = short_path(stretch.within, width - len(label) - 2)
    return [(label, "dim"), (f"  {within}" if within else "", "accent")]


def unified(stretches: Iterable[Stretch], width: int) -> Page:
    page = Page()
    for stretch in stretches:
        if isinstance(stretch, Folded):
            page.lines.append(_fold(stretch, width))
        elif isinstance(stretch, Equal):
            page.lines += [row for line in stretch.lines for row in signed(line, " ", width)]
        else:
            page.stop()
            page.lines += [r for sign, line in stretch.signed() for r in signed(line, sign, width)]
    return page


def _side_by_side(stretches: Iterable[Stretch], width: int, titles: tuple[str, str]) -> Page:
    page, half = Page(), (width - 1) // 2

    def add(left: Sequence[Line], right: Sequence[Line]) -> None:
        for was, now in zip_longest(left, right, fillvalue=BLANK):
            page.lines.append([*fit(was, half), ("│", "border"), *now])

    add([[(f"  {titles[0]}", "title")]], [[(f"  {titles[1]}", "title")]])
    for stretch in stretches:
        if isinstance(stretch, Folded):
            page.lines.append(_fold(stretch, width))
        elif isinstance(stretch, Equal):
            rows = [row for line in stretch.lines for row in signed(line, " ", half)]
            add(rows, rows)
        else:
            page.stop()
            for was, now in stretch.pairs:
                add(
                    [] if was is None else signed(was, "-", half),
                    [] if now is None else signed(now, "+", half),
                )
    return page


def _fields(task: Task, width: int, now: float, folded: bool) -> Page:
    def when(stamp: str) -> str:
        moment = parse_time(stamp)
        return clock(moment, now) if moment and moment > 0 else stamp

    page = Page()
    for change in by_weight(task.changes):
        page.stop()
        page.lines += prose(short_path(change.path, width), width, "title")
        part = unified(field_diff(change, folded=folded), width)
        page.stops += [len(page.lines) + stop for stop in part.stops[1:]]
        page.lines += part.lines
        if change.owner:
            page.lines += prose(owner_text(change.owner, when), width, "warning", 2)
        if change.origin:
            page.lines += prose(origin_text(change.origin), width, "dim", 2)
        page.lines.append(BLANK)
    return page


def page_of(
    task: Task,
    style: Style,
    width: int,
    now: float,
    *,
    titles: tuple[str, str] = ("Cluster", "Git"),
) -> Page:
    mode, folded = style
    if mode is Mode.FIELDS and task.changes:
        return _fields(task, width, now, folded)
    stretches = object_diff(task, folded=folded)
    differs = any(isinstance(stretch, Changed) for stretch in stretches)
    # A second column that is empty, or the same, only halves the first.
    if mode is Mode.SIDE_BY_SIDE and width >= SIDE_BY_SIDE_FROM and differs and task.changes:
        return _side_by_side(stretches, width, titles)
    return unified(stretches, width)


def is_heavy(task: Task, style: Style) -> bool:
    """Whether laying it out would hold up the keyboard."""
    values: list[Any] = [task.before, task.after]
    if style.mode is Mode.FIELDS and task.changes:
        values = [[change.live, change.desired] for change in task.changes]
    budget = 600
    while values and budget > 0:
        value = values.pop()
        budget -= 1
        if isinstance(value, str):
            budget -= len(value) // 40
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
    return budget <= 0
