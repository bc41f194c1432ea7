"""A hook that is new or has changed is a difference, though its last run may have left nothing.

The inventory therefore keeps a hash of each hook that the last successful sync covered.
"""

from __future__ import annotations

from core.build.directives import ON_SUCCESS
from core.model.kinds import DANGEROUS, was_run_as_hook
from core.model.structs import replace
from core.observe.values import Comparison
from core.plan.desired.objects import Desired, DesiredObject
from core.plan.impact import admission_impact, delete_impact
from core.plan.reasons import Cause
from core.plan.run_mark import apart_from_run_mark
from core.plan.values import Action, Plan, Task
from core.records.inventory import Lineage

_FORMAT = "v1"
_MARK_LENGTH = 32


def hook_task(
    task: Task, wanted: DesiredObject, comparison: Comparison, desired: Desired, lineage: Lineage
) -> Task:
    """The task of a hook's first phase."""
    live = comparison.live
    changes = apart_from_run_mark(task.changes)
    is_as_live = was_run_as_hook(live) and not changes and not wanted.runs_once
    reason = None
    if not (is_as_live or _has_run(wanted, desired, lineage)):
        reason = Cause.HOOK_CHANGED.of()
    else:
        if wanted.is_recreated_each_run:
            # No dry-run stands behind this diff, so the rest is what the server or chance adds.
            changes = tuple(change for change in changes if change.owner)
        if any(change.owner and change.owner.by_hand for change in changes):
            reason = Cause.HOOK_EDITED.of()
    task = replace(task, action=Action.HOOK, changes=changes, reason=reason, pending=bool(reason))
    task = replace(task, impact=admission_impact(comparison.rewritten))
    goes_after = ON_SUCCESS in task.delete_policies and task.key.group_kind not in DANGEROUS
    if live is None or not (wanted.is_recreated_each_run or goes_after):
        return task
    task = replace(task.of_a_new_object(), deletes_live=True)
    if wanted.is_recreated_each_run and was_run_as_hook(live):
        return replace(task, notes=(*task.notes, Cause.EARLIER_HOOK.of()))
    fate = "and made anew" if wanted.is_recreated_each_run else "once it has run"
    deleted = (f"is deleted {fate}", *delete_impact(task.key, live, "foreground"))
    return replace(task, impact=(*deleted, *task.impact))


def recorded_hooks(plan: Plan, desired: Desired, old: Lineage, *, succeeded: bool) -> str | None:
    """What the inventory is to hold after a run of this plan."""
    if not succeeded or plan.options.prune_only:
        return old.hooks
    hooks = [each for each in desired.objects.values() if each.is_hook]
    ran = {task.key for task in plan.tasks if task.action is Action.HOOK}
    marks = {_install_mark(each) for each in hooks} & _known(desired, old)
    for hook in hooks:
        if hook.key in ran or desired.hook_hashes[hook.key] in _known(desired, old):
            marks.add(desired.hook_hashes[hook.key])
    for release in desired.inputs.build.releases if plan.options.hooks else ():
        if release.state.event == "install":
            marks.add(release.inputs[:_MARK_LENGTH])
    return " ".join((_FORMAT, *sorted(filter(None, marks)))) if hooks or marks else None


def _has_run(hook: DesiredObject, desired: Desired, lineage: Lineage) -> bool:
    marks = {desired.hook_hashes[hook.key], _install_mark(hook)}
    return not marks.isdisjoint(_known(desired, lineage))


def _install_mark(hook: DesiredObject) -> str:
    """Once installed, a chart has its hooks for upgrades, which are no news until it changes."""
    return hook.manifest.release.inputs[:_MARK_LENGTH] if hook.manifest.release else ""


def _known(desired: Desired, lineage: Lineage) -> set[str]:
    if lineage.hooks is None:  # earlier releases recorded the content alone
        return set(desired.hook_hashes.values()) if lineage.content == desired.content else set()
    return set(lineage.hooks.split()[1:])
