"""What a task changes in its object: field by field, or as YAML."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

from core.build.values import Origin
from core.plan.values import Action, Change, FieldOwner, Task
from tui.presentation.diff import Changed, Stretch, changed, compare, word_marks
from tui.presentation.lines import Line, plain
from tui.presentation.syntax import Text, file_text, spread_json, yaml_text

_FIELD_CONTEXT = 2
_YAML_CONTEXT = 3
_BRIEF = 32


def short_path(path: str, width: int) -> str:
    if len(path) <= width:
        return path
    return path.rpartition("template.spec.")[2].replace("spec.template.metadata.", "template.")


def by_weight(changes: Iterable[Change]) -> list[Change]:
    """Labels and annotations last, where room is short."""
    return sorted(changes, key=lambda change: "metadata." in change.path)


def origin_text(origin: Origin) -> str:
    return f"{origin}, commit {origin.commit[:7]}" if origin.commit else str(origin)


def owner_text(owner: FieldOwner, when: Callable[[str], str] = str) -> str:
    text = f"{'edited live' if owner.by_hand else 'held'} by {owner.manager}"
    return f"{text}, {when(owner.time)}" if owner.time else text


def _is_file(change: Change) -> bool:
    sides = [side for side in (change.live, change.desired) if side is not None]
    return all(isinstance(side, str) for side in sides) and any("\n" in side for side in sides)


def _sides(change: Change) -> tuple[Text, Text]:
    values = [change.live, change.desired]
    old, new = map(spread_json, values)
    if old and new and old.lines != new.lines:
        return old, new
    if not _is_file(change):
        return yaml_text(change.live), yaml_text(change.desired)
    if all(side is None or side.endswith("\n") for side in values):
        values = [side and side[:-1] for side in values]
    old, new = (Text(()) if side is None else file_text(change.path, side) for side in values)
    return old, new


def field_diff(change: Change, *, folded: bool = True, colour: bool = True) -> list[Stretch]:
    old, new = _sides(change)
    if old.lines == new.lines:  # two masked values
        return [changed(old.coloured(), new.coloured())]
    return compare(old, new, _FIELD_CONTEXT if folded else None, colour=colour)


def _in_order_of(model: Any, value: Any) -> Any:
    """`value` with its keys in the order of `model`, so that order alone is no difference."""
    if isinstance(model, dict) and isinstance(value, dict):
        keys = dict.fromkeys((*model, *value))
        return {key: _in_order_of(model.get(key), value[key]) for key in keys if key in value}
    if isinstance(model, list) and isinstance(value, list) and len(model) == len(value):
        return [_in_order_of(*pair) for pair in zip(model, value, strict=True)]
    return value


def object_diff(task: Task, *, folded: bool = True) -> list[Stretch]:
    # These have one side alone, yet nothing of them is added or removed.
    if task.action not in (Action.CREATE, Action.PRUNE) and not task.changes:
        old = new = yaml_text(task.after or task.before)
    else:
        old, new = yaml_text(_in_order_of(task.after, task.before)), yaml_text(task.after)
    return compare(old, new, _YAML_CONTEXT if folded else None)


def _brief(value: Any) -> str:
    if isinstance(value, dict | list):
        return "{…}" if isinstance(value, dict) else "[…]"
    return "(none)" if value is None else yaml_text(value).lines[0]


def brief_change(change: Change) -> Line:
    """On one line, for a list of many. Long values are cut around where they start to differ."""
    if _is_file(change) or (spread_json(change.live) and spread_json(change.desired)):
        stretches = field_diff(change, colour=False)
        signs = [sign for s in stretches if isinstance(s, Changed) for sign, _ in s.signed()]
        added, removed = signs.count("+"), signs.count("-")
        return [(f"+{added}", "added"), (" ", ""), (f"-{removed}", "removed"), (" lines", "dim")]
    old, new = _brief(change.live), _brief(change.desired)
    if all(isinstance(v, str) and v and v == v.strip() for v in (change.live, change.desired)):
        old, new = change.live, change.desired  # quotes would tell nothing apart
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    same = min(len(old), len(new)) if same is None else same
    start = max(0, same - _BRIEF // 2) if max(len(old), len(new)) > _BRIEF else 0

    def cut(text: str) -> str:
        return "…" * (start > 0) + text[start : start + _BRIEF] + "…" * (len(text) > start + _BRIEF)

    return [(cut(old), "removed"), (" → ", "dim"), (cut(new), "added")]


def spelled_out(stretch: Changed) -> Changed:
    """Where there is no colour, lines that would look alike say how they differ."""
    pairs = []
    for old, new in stretch.pairs:
        if old is not None and new is not None and plain(old).rstrip() == plain(new).rstrip():
            was, now = plain(old), plain(new)
            if was == now:
                new = [*new, (", changed", "added_line")]
            else:
                was, now = (json.dumps(text, ensure_ascii=False) for text in (was, now))
                old, new = word_marks([(was, "removed_line")], [(now, "added_line")])
        pairs.append((old, new))
    return Changed(pairs)
