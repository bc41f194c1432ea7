"""What a plan or a diff opens with: its highlights, and what else changes, in a few lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from core.model.text import counted, counted_kind, some_of
from core.plan.values import Action, Highlight, Task, Topic
from tui.presentation.folding import Folding
from tui.presentation.lines import Line, shorten, wrap

_MOST_OF_A_TOPIC = 8
_MOST_FIELDS = 2
_MOST_KINDS = 3
_LABEL_WIDTH = 10
_ROLES = {
    Topic.DELETE: "bad",
    Topic.WILL_FAIL: "bad",
    Topic.IMAGE: "accent",
    Topic.CAPACITY: "accent",
}


class Row(NamedTuple):
    label: str
    role: str
    text: str
    is_brief: bool = False  # where room is short, its two ends say enough

    def line(self) -> Line:
        return [(self.label.ljust(_LABEL_WIDTH), self.role), (self.text, "")]

    def fitted(self, width: int, *, whole: bool) -> list[Line]:
        text = self.text if whole or not self.is_brief else shorten(self.text, width - _LABEL_WIDTH)
        return wrap([(text, "")], width, self.line()[:1])


def of_several(named: Sequence[tuple[str, Sequence[Highlight]]]) -> list[Highlight]:
    """Of several projects or clusters: each once, with their names unless it holds for all."""
    places: dict[tuple[Topic, str], tuple[Highlight, list[str]]] = {}
    for name, highlights in named:
        for each in highlights:
            places.setdefault((each.topic, each.text), (each, []))[1].append(name)
    found = [
        each
        if len(names) == len(named)
        else Highlight(each.topic, f"[{some_of(names)}] {each.text}", each.objects)
        for each, names in places.values()
    ]
    return sorted(found, key=lambda each: list(Topic).index(each.topic))


def highlight_rows(highlights: Sequence[Highlight], unfold: str | None) -> Iterator[Row]:
    """`unfold` says how to see those that are left out. With None, none is."""
    for topic, group in groupby(highlights, lambda each: each.topic):
        texts = [each.text for each in group]
        if unfold and len(rest := texts[_MOST_OF_A_TOPIC:]) > 1:
            texts[_MOST_OF_A_TOPIC:] = [f"and {len(rest)} more; {unfold} lists them"]
        label, role = topic.replace("_", " "), _ROLES.get(topic, "warning")
        yield from (Row(label, role, text, topic is Topic.IMAGE) for text in texts)


def is_cut(highlights: Sequence[Highlight]) -> bool:
    return any(n > _MOST_OF_A_TOPIC + 1 for n in Counter(h.topic for h in highlights).values())


def overview_rows(foldings: Sequence[Folding]) -> Iterator[Row]:
    """Where something is folded: which fields those are, and which objects have more."""
    fields = Counter[str]()
    for same in (same for each in foldings for same in each.same):
        fields[same.change.path] += len(same.keys)
    if not fields:
        return
    for path, count in fields.most_common(_MOST_FIELDS):
        yield Row("repeated", "dim", f"{path} in {counted(count, 'object')}", True)
    if more := max(0, len(fields) - _MOST_FIELDS):
        yield Row("repeated", "dim", f"and {counted(more, 'more field')}")
    rest = [task for each in foldings for task in each.rest]
    updated = [task for task in rest if task.action is Action.UPDATE and task.changes]
    created = [task for task in rest if task.action is Action.CREATE]
    for verb, tasks in (("changes", updated), ("creates", created)):
        if tasks:
            yield Row("also", "dim", f"{verb} {_by_kind(tasks)}")


def _by_kind(tasks: Sequence[Task]) -> str:
    kinds = Counter(task.key.kind for task in tasks).most_common()
    others = sum(count for _, count in kinds[_MOST_KINDS:])
    named = ", ".join(counted_kind(count, kind) for kind, count in kinds[:_MOST_KINDS])
    return f"{named} and {others} more" if others else named
