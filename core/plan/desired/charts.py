"""What differs for a chart's objects: Helm lets names repeat, and creates crds/ first."""

from __future__ import annotations

from collections.abc import Callable

from core.model.keys import Json, ObjectKey
from core.model.structs import replace
from core.plan.desired.objects import Desired, DesiredObject
from core.plan.values import Phase, Step
from core.records.inventory import may_take


def merge_namesakes(first: DesiredObject, last: DesiredObject) -> tuple[DesiredObject, str | None]:
    """One object for two of a chart that share a name, and a notice if that loses something."""
    if first.is_hook != last.is_hook:
        hook, plain = (first, last) if first.is_hook else (last, first)
        if hook.steps[0].phase is Phase.PRE_SYNC:
            plain = replace(plain, steps=hook.steps[:1])
        return plain, f"{plain.key} is both a hook and an ordinary object; it is applied once"
    if first.is_hook and {s.phase for s in first.steps}.isdisjoint(s.phase for s in last.steps):
        before, after = sorted((first, last), key=lambda each: each.steps[0].rank)
        return replace(before, steps=(*before.steps, *after.steps), post_sync_twin=after), None
    kept = first if first.manifest.in_crds_folder and last.manifest.in_crds_folder else last
    if first.body == last.body:
        return kept, None
    return kept, f"the chart renders {kept.key} twice; the one of {kept.manifest.origin.file} wins"


def move_crds_before_hooks(objects: dict[ObjectKey, DesiredObject]) -> None:
    hooks = (each.steps[0] for each in objects.values() if each.directives.helm_hook)
    first = min(hooks, key=lambda step: step.rank, default=Step(Phase.SYNC, 0))
    for key, each in objects.items():
        if each.manifest.in_crds_folder and first.phase is Phase.PRE_SYNC:
            objects[key] = replace(each, steps=(min(first, *each.steps, key=lambda s: s.rank),))


def leave_shared_crds(desired: Desired, live: Callable[[ObjectKey], Json | None]) -> Desired:
    """Helm passes over an object of crds/ that exists, so many releases can share it."""
    owner, policy = desired.inventory_ref.id, desired.inputs.config.inventory_policy
    left = {
        key: replace(each, implied=True, directives=replace(each.directives, create_only=True))
        for key, each in desired.objects.items()
        if each.manifest.in_crds_folder
        and (found := live(key)) is not None
        and not may_take(found, owner, policy)
    }
    return replace(desired, objects=desired.objects | left) if left else desired
