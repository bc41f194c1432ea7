"""Gives each object that left Git its task: pruned, kept with a reason, or unknown."""

from __future__ import annotations

from core.build.directives import COMPARE_OPTIONS, listed, read_live_directives
from core.cluster.values import Unreadable
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import finalizers_of, is_terminating, uid_of
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Observed
from core.plan.actions import blocked
from core.plan.deletes import guard_deletes
from core.plan.desired.normalise import without_bookkeeping
from core.plan.desired.objects import Desired
from core.plan.desired.selection import select
from core.plan.guards.context import GuardContext, Hold
from core.plan.guards.dangerous_kind import needs_consent
from core.plan.guards.not_ours import not_ours
from core.plan.guards.other_projects import claimed_by_another
from core.plan.impact import delete_impact
from core.plan.order import prune_waves
from core.plan.reasons import Cause
from core.plan.values import Action, Entry, Options, Phase, Task
from core.secrets.fields import masked


def plan_deletes(
    in_git: list[Task], observed: Observed, options: Options, context: GuardContext
) -> tuple[list[Task], dict[ObjectKey, Entry]]:
    """All of the plan's tasks, and the inventory entries that go without a delete."""
    tasks: list[Task] = []
    let_go: dict[ObjectKey, Entry] = {}
    present: dict[ObjectKey, Json] = {}
    for key in sorted(select(observed.leaving, options, observed.discovery)):
        live = observed.state_of(key)
        if isinstance(live, Unreadable):
            reason = Cause.UNREADABLE.of(live.reason)
            tasks.append(Task(key, Action.UNKNOWN, Phase.PRUNE, reason=reason))
        elif live is None:
            let_go[key] = Entry.DROPPED
        else:
            present[key] = live
    for key in sorted(select(observed.lost - observed.leaving, options, observed.discovery)):
        if body := observed.live.found(key):
            tasks.append(kept_task(prune_task(key, body, 0, "orphan"), body, Hold(Cause.LOST.of())))
    waves, policy = prune_waves(present), context.desired.inputs.config.prune_propagation_policy
    prunes = [prune_task(key, body, waves[key], policy) for key, body in present.items()]
    claimed = {
        t.key: hold for t in prunes if (hold := claimed_by_another(t.key, observed.ownership))
    }
    general = _hold_on_all(context.desired, observed, options) if prunes else None
    # Whatever holds the rest, an object that another project has taken is no longer listed.
    claimed |= {
        t.key: hold
        for t in prunes
        if general and (hold := not_ours(t.key, present[t.key], context))
    }
    guarded = [] if general else [task for task in prunes if task.key not in claimed]
    replacements = [task for task in in_git if task.replaces]
    passed, holds = guard_deletes(replacements + guarded, present, context)
    for task in prunes:
        if hold := claimed.get(task.key) or general or holds.get(task.key):
            tasks.append(kept_task(task, present[task.key], hold))
            if hold.entry is not Entry.STAYS:
                let_go[task.key] = hold.entry
        else:
            tasks.append(passed[task.key])
    for task in in_git:
        if task.replaces:
            task = passed.get(task.key) or blocked(task, holds[task.key].reason)
        tasks.append(task)
    return tasks, let_go


def _hold_on_all(desired: Desired, observed: Observed, options: Options) -> Hold | None:
    if options.keep_objects:
        return Hold(Cause.LET_GO.of(), Entry.DISOWNED)
    if not options.prune:
        return Hold(Cause.PRUNING_OFF.of("--no-prune"))
    if not (desired.inputs.config.prune or options.retire):
        return Hold(Cause.PRUNING_OFF.of("prune: false in the config"))
    for key, each in desired.objects.items():
        if each.manifest.unreadable:
            return Hold(Cause.BUILD_INCOMPLETE.of(key))
    if options.allow_dangerous:
        return None
    if unbuilt := observed.ownership.unbuilt:
        return Hold(Cause.OTHERS_UNBUILT.of(some_of(list(unbuilt))))
    if observed.descends is None and not (options.rollback_to or options.retire):
        return Hold(Cause.ANCESTRY_UNKNOWN.of())
    return None


def prune_task(key: ObjectKey, live: Json, wave: int, propagation: str) -> Task:
    return Task(
        key,
        Action.PRUNE,
        Phase.PRUNE,
        wave,
        impact=delete_impact(key, live, propagation),
        notes=(Cause.TERMINATING.of(finalizers_of(live)),) if is_terminating(live) else (),
        orphans=propagation == "orphan",
        dangerous=needs_consent(key, live) is not None,
        depends_on=read_live_directives(live).depends_on,
        uid=uid_of(live),
        before=masked(without_bookkeeping(live)),
    )


def kept_task(task: Task, live: Json, hold: Hold) -> Task:
    extraneous = "IgnoreExtraneous" in listed(annotations_of(live), COMPARE_OPTIONS)
    settled = hold.reason.cause in (Cause.PRUNING_OFF, Cause.HANDED_OVER)
    for_now = hold.entry is Entry.STAYS and not settled
    return replace(
        task,
        action=Action.KEEP,
        reason=hold.reason,
        impact=(),
        notes=(),
        pending=for_now and not extraneous,
        after=task.before,
    )
