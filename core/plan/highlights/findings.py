"""What is said of one object, and how the same said of many becomes one highlight."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from core.model.keys import Json, ObjectKey
from core.model.text import some_of
from core.plan.values import APPLYING, Action, Highlight, Task, Topic


class Write(NamedTuple):
    """An empty side is one on which the object does not exist."""

    key: ObjectKey
    before: Json
    after: Json


class Finding(NamedTuple):
    key: ObjectKey
    phrase: str
    rank: int = 0  # the lowest come first in their topic


def is_written(task: Task) -> bool:
    """A blocked object counts, since its change is still what is being reviewed."""
    if task.action is Action.HOOK:
        return task.pending
    return task.action in APPLYING or task.action is Action.BLOCKED


def writes_in(tasks: Iterable[Task]) -> list[Write]:
    writes: dict[ObjectKey, Write] = {}  # a hook has a task for each of its phases
    for task in tasks:
        if task.action is Action.PRUNE:
            writes[task.key] = Write(task.key, task.before or {}, {})
        elif task.after and is_written(task):
            writes.setdefault(task.key, Write(task.key, task.before or {}, task.after))
    return list(writes.values())


def gained(write: Write, facts: Callable[[Json], Iterable[str]]) -> list[str]:
    old = set(facts(write.before)) if write.before else set()
    new = facts(write.after) if write.after else ()
    return [fact for fact in dict.fromkeys(new) if fact not in old]


def lost(write: Write, facts: Callable[[Json], Iterable[str]]) -> list[str]:
    """By an object that stays."""
    return gained(Write(write.key, write.after, write.before), facts) if write.after else []


def _about(keys: Sequence[ObjectKey], phrase: str) -> str:
    return f"{some_of([str(key) for key in keys], 1)}: {phrase}"


def merged(
    topic: Topic,
    findings: Iterable[Finding],
    word: Callable[[Sequence[ObjectKey], str], str] = _about,
) -> Iterator[Highlight]:
    objects: dict[str, dict[ObjectKey, None]] = {}
    for finding in sorted(findings, key=lambda each: each.rank):
        objects.setdefault(finding.phrase, {})[finding.key] = None
    for phrase, keys in objects.items():
        yield Highlight(topic, word(tuple(keys), phrase), tuple(keys))
