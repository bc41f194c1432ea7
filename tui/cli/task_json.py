"""A task in the JSON of `plan`, `status` and `diff`."""

from __future__ import annotations

from collections.abc import Iterable

from core.model.keys import ObjectKey
from core.plan.values import Change, Highlight, Phase, Task


def key_json(key: ObjectKey) -> dict[str, object]:
    return {"group": key.group, "kind": key.kind, "namespace": key.namespace, "name": key.name}


def highlights_json(highlights: Iterable[Highlight]) -> list[dict[str, object]]:
    return [
        {"topic": each.topic, "text": each.text, "objects": list(map(key_json, each.objects))}
        for each in highlights
    ]


def surplus_json(task: Task) -> list[dict[str, object]]:
    return [{"path": each.path, "manager": each.manager} for each in task.surplus]


def task_json(task: Task) -> dict[str, object]:
    return {
        "action": task.action,
        "phase": Phase.SYNC if task.phase is Phase.PRUNE else task.phase,
        "wave": task.wave,
        **key_json(task.key),
        "reason": task.reason and str(task.reason),
        "changes": [_change_json(change) for change in task.changes],
        "impact": task.impact,
        "notes": list(map(str, task.notes)),
        "warnings": task.warnings,
        "takes": [key_json(taken.key) for taken in task.takes],
        "surplus": surplus_json(task),
        "renamed_from": task.renamed_from.name if task.renamed_from else None,
    }


def _change_json(change: Change) -> dict[str, object]:
    origin, owner = change.origin, change.owner
    return {
        "path": change.path,
        "live": change.live,
        "desired": change.desired,
        "origin": str(origin) if origin else None,
        "commit": origin.commit if origin else None,
        "manager": owner.manager if owner else None,
        "managed_at": owner.time if owner else None,
    }
