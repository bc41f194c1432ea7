"""The digest that an approval names. It is made of parts, so a mismatch can say what moved."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping

from msgspec.structs import asdict

from core.approval.values import Rules
from core.config.values import ProjectConfig
from core.model.fast_json import canonical
from core.model.keys import ObjectKey
from core.plan.reasons import Cause
from core.plan.values import Action, Options, Takeover, Task
from core.records.inventory_ref import InventoryRef

_PARTS = {
    "it is for another cluster": 8,
    "it is for another project": 8,
    "the flags differ": 8,
    "the content in Git changed": 20,
    "the changes to the cluster differ": 20,
}


def plan_digest(
    cluster: str,
    inventory_ref: InventoryRef,
    config: ProjectConfig,
    options: Options,
    content: str | None,
    tasks: Iterable[Task],
    live_versions: Mapping[ObjectKey, str | None],
    new_rules: Rules | None,
    takeovers: Iterable[Takeover] = (),
) -> str:
    """`live_versions` stand in for the live values that are masked.

    `content` may be None when every object is unchanged, since the live objects then match it.
    """
    flags = [
        options.prune and config.prune,
        options.hooks,
        sorted(map(str, options.only)),
        sorted(map(str, options.exclude)),
        options.allow_dangerous,
        options.allow_replace,
        options.force_conflicts,
        options.forget_helm_release,
        config.inventory_policy,
        config.prune_propagation_policy,
        *["reclaim"] * options.reclaim,
        *["remove_surplus"] * options.remove_surplus,
        *["retire"] * options.retire,
        *["by controller"] * options.by_controller,
        *["keep objects"] * options.keep_objects,
    ]
    actions = [
        [
            *task.key,
            task.action,
            task.phase,
            task.wave,
            None if task.action is Action.HOOK else task.uid,
            [
                [change.path, change.live, change.desired]
                for change in task.changes
                if not change.stamped
            ],
            *(taken.uid for taken in task.takes if not taken.derived),
            live_versions.get(task.key),
        ]
        for task in tasks
        if task.action is not Action.UNCHANGED
        # The other project may take such an object at any moment, and this run leaves it alone.
        if not (task.reason and task.reason.cause in (Cause.HANDED_OVER, Cause.MOVED))
    ]
    actions += [[*each.key, each.owner.id, each.owner.namespace] for each in takeovers]
    in_git = content if new_rules is None else [content, _as_in_a_digest(new_rules)]
    parts = (cluster, [inventory_ref.id, inventory_ref.namespace], flags, in_git, actions)
    return "".join(
        "0" * size if part is None else hashlib.sha256(canonical(part)).hexdigest()[:size]
        for part, size in zip(parts, _PARTS.values(), strict=True)
    )


def _as_in_a_digest(rules: Rules) -> dict[str, object]:
    """A plan that was saved before protection was recorded must keep its digest."""
    return {name: value for name, value in asdict(rules).items() if value is not False}


def what_moved(approved: str, current: str) -> str | None:
    if approved == current:
        return None
    if len(approved) != len(current):
        return f"a digest has {len(current)} characters"
    start = 0
    for meaning, size in _PARTS.items():
        parts = {approved[start : start + size], current[start : start + size]}
        if len(parts) > 1 and "0" * size not in parts:
            return meaning
        start += size
    return "the content in Git changed"
