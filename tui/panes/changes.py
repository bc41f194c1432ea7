"""What a task changes in its object: as fields, or as YAML."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum
from typing import Any

from core.model.build import Origin
from core.model.plan import Action, Change, FieldOwner, Task
from tui.panes.compare import Hunk, Page, changed, side_by_side, unified
from tui.signs import clock
from tui.widgets.lines import BLANK, prose


class Mode(StrEnum):
    FIELDS = "fields"
    UNIFIED = "YAML"
    SIDE_BY_SIDE = "side by side"


def yaml_lines(value: Any) -> list[str]:
    from core.yamlio import dump_documents  # PyYAML would hold up the first paint

    return [] if value is None else dump_documents([value]).removesuffix("\n").split("\n")


def short_path(path: str, width: int) -> str:
    return path if len(path) <= width else path.rpartition("template.spec.")[2]


def origin_text(origin: Origin) -> str:
    return f"{origin}, commit {origin.commit[:7]}" if origin.commit else str(origin)


def _owner_text(owner: FieldOwner, now: float) -> str:
    text = f"{'edited live' if owner.by_hand else 'held'} by {owner.manager}"
    try:
        return f"{text}, {clock(datetime.fromisoformat(owner.time or '').timestamp(), now)}"
    except (ValueError, OverflowError, OSError):
        return text


def _add_change(page: Page, change: Change, width: int, now: float) -> None:
    page.stop()
    page.lines += prose(short_path(change.path, width), width, "title")
    live, desired = change.live, change.desired
    if isinstance(live, str) and isinstance(desired, str) and "\n" in live + desired:
        if live.endswith("\n") and desired.endswith("\n"):
            live, desired = live[:-1], desired[:-1]
        first = len(page.stops)
        unified(page, live.split("\n"), desired.split("\n"), width, context=2)
        del page.stops[first : first + 1]  # the path above stands for it
    else:
        old, new = yaml_lines(live), yaml_lines(desired)
        if old == new:  # two masked values
            page.lines += changed(Hunk(old, new), width)
        else:
            part = Page()
            unified(part, old, new, width, context=2)
            page.lines += part.lines
    if change.owner:
        page.lines += prose(_owner_text(change.owner, now), width, "warning", 2)
    if change.origin:
        page.lines += prose(origin_text(change.origin), width, "dim", 2)
    page.lines.append(BLANK)


def _in_order_of(model: Any, value: Any) -> Any:
    """`value` with its keys in the order of `model`, so that order alone is no difference."""
    if isinstance(model, dict) and isinstance(value, dict):
        keys = dict.fromkeys((*model, *value))
        return {key: _in_order_of(model.get(key), value[key]) for key in keys if key in value}
    if isinstance(model, list) and isinstance(value, list) and len(model) == len(value):
        return [_in_order_of(*pair) for pair in zip(model, value, strict=True)]
    return value


def page_of(task: Task, mode: Mode, width: int, now: float) -> Page:
    page = Page()
    if mode is Mode.FIELDS and task.changes:
        for change in task.changes:
            _add_change(page, change, width, now)
        return page
    new = yaml_lines(task.after)
    old = yaml_lines(_in_order_of(task.after, task.before))
    # These have one side alone, yet nothing of them is added or removed.
    if task.action not in (Action.CREATE, Action.PRUNE) and not task.changes:
        old = new = new or old
    if mode is Mode.SIDE_BY_SIDE:
        side_by_side(page, old, new, width)
    else:
        unified(page, old, new, width)
    return page


def is_heavy(task: Task, mode: Mode) -> bool:
    """Whether laying it out would hold up the keyboard."""
    values: list[Any] = [task.before, task.after]
    if mode is Mode.FIELDS and task.changes:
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
