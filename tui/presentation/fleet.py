"""One project's plans for many clusters, with each change once."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from core.model.fast_json import canonical
from core.plan.values import Task


class Share(Struct, frozen=True):
    """Tasks that are the same in these contexts, and in no other."""

    contexts: tuple[str, ...]
    tasks: tuple[Task, ...]


def shares(tasks_by_context: Sequence[tuple[str, Sequence[Task]]]) -> list[Share]:
    """The widest first, so that the odd clusters come last."""
    found: dict[object, tuple[Task, list[str]]] = {}
    for context, tasks in tasks_by_context:
        for task in tasks:
            found.setdefault(_likeness(task), (task, []))[1].append(context)
    grouped: dict[tuple[str, ...], list[Task]] = {}
    for task, contexts in found.values():
        grouped.setdefault(tuple(contexts), []).append(task)
    return [
        Share(contexts, tuple(sorted(tasks, key=lambda task: task.step.rank)))
        for contexts, tasks in sorted(grouped.items(), key=lambda pair: -len(pair[0]))
    ]


def _likeness(task: Task) -> object:
    """All that a reader is shown. What merely tells clusters apart, such as a UID, is left out."""
    changes = [
        [change.path, change.owner and [change.owner.manager, change.owner.time]]
        + ([] if change.stamped else [change.live, change.desired])
        for change in task.changes
    ]
    return (
        (task.key, task.action, task.step, task.renamed_from, task.renamed_to, task.server_checked),
        (str(task.reason), task.impact, tuple(map(str, task.notes)), task.warnings),
        tuple(taken.key for taken in task.takes if not taken.derived),
        canonical(changes),
    )
