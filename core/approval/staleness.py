"""How a plan that was saved differs from the same plan made now."""

from __future__ import annotations

from core.approval.digest import what_moved
from core.model.fast_json import canonical
from core.model.keys import ObjectKey
from core.plan.values import Action, Plan, Task


def differences(saved: Plan, fresh: Plan) -> list[str]:
    """The tasks are compared too: an edited file could show other changes under a true digest."""
    moved = what_moved(saved.digest, fresh.digest)
    old, new = _acting(saved), _acting(fresh)
    found = []
    for place in {**old, **new}:
        then, now = old.get(place), new.get(place)
        actions = [task.action if task else Action.UNCHANGED for task in (then, now)]
        if then is None or now is None or then.action is not now.action:
            found.append(f"{place[0]}: {actions[0]} in the file, {actions[1]} now")
        elif parts := sorted({name for name, _ in _effects(then) ^ _effects(now)}):
            found.append(f"{place[0]}: it differs in {', '.join(parts)}")
    if found and not moved:
        moved = "the file shows other changes than its digest stands for"
    return [moved, *found] if moved else []


def _acting(plan: Plan) -> dict[tuple[ObjectKey, str], Task]:
    return {(t.key, t.phase): t for t in plan.tasks if t.action is not Action.UNCHANGED}


def _effects(task: Task) -> set[tuple[str, bytes]]:
    # A hook that left no object is shown against an earlier commit, which only a reader needs.
    shown = () if task.action is Action.HOOK and task.uid is None else task.changes
    changes = {(c.path, canonical([c.live, c.desired])) for c in shown if not c.stamped}
    takes = {(f"taking {each.key}", b"") for each in task.takes if not each.derived}
    return {*changes, *takes, ("its wave", canonical(task.wave))}
