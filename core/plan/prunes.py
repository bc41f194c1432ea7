"""Gives each object that left Git its task: pruned, kept with a reason, or unknown."""

from __future__ import annotations

from dataclasses import replace

from core.desired.normalise import without_bookkeeping
from core.desired.objects import Desired
from core.desired.selection import select
from core.model.directives import COMPARE_OPTIONS, listed, read_live_directives
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import finalizers_of, is_terminating, uid_of
from core.model.live import Unreadable
from core.model.observed import Observed
from core.model.plan import Action, Entry, Options, Phase, Task
from core.model.reasons import Cause
from core.model.secrets import masked
from core.plan.guards import find_holds
from core.plan.guards.context import GuardContext, Hold
from core.plan.guards.dangerous_kind import needs_consent
from core.plan.impact import delete_impact
from core.plan.order import prune_waves


def plan_prunes(
    observed: Observed, options: Options, context: GuardContext
) -> tuple[list[Task], dict[ObjectKey, Entry]]:
    """The tasks, and the inventory entries that go without a delete."""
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
    if not present:
        return tasks, let_go
    config = context.desired.inputs.config
    if general := _hold_on_all(context.desired, options):
        holds = dict.fromkeys(present, general)
    else:
        holds = find_holds(present, context)
    waves = prune_waves(present)
    for key, body in present.items():
        task = _prune(key, body, waves[key])
        if (hold := holds.get(key)) is None:
            notes = (Cause.TERMINATING.of(finalizers_of(body)),) if is_terminating(body) else ()
            impact = delete_impact(key, body, config.prune_propagation_policy)
            tasks.append(replace(task, impact=impact, notes=notes))
        else:
            tasks.append(_kept(task, body, hold))
            if hold.entry is not Entry.STAYS:
                let_go[key] = hold.entry
    return tasks, let_go


def _hold_on_all(desired: Desired, options: Options) -> Hold | None:
    if not options.prune:
        return Hold(Cause.PRUNING_OFF.of("--no-prune"))
    if not desired.inputs.config.prune:
        return Hold(Cause.PRUNING_OFF.of("prune: false in the config"))
    for key, each in desired.objects.items():
        if each.manifest.unreadable:
            return Hold(Cause.BUILD_INCOMPLETE.of(key))
    return None


def _prune(key: ObjectKey, live: Json, wave: int) -> Task:
    return Task(
        key,
        Action.PRUNE,
        Phase.PRUNE,
        wave,
        dangerous=needs_consent(key, live) is not None,
        depends_on=read_live_directives(live).depends_on,
        uid=uid_of(live),
        before=masked(without_bookkeeping(live)),
    )


def _kept(task: Task, live: Json, hold: Hold) -> Task:
    extraneous = "IgnoreExtraneous" in listed(annotations_of(live), COMPARE_OPTIONS)
    for_now = hold.entry is Entry.STAYS and hold.reason.cause is not Cause.PRUNING_OFF
    return replace(
        task,
        action=Action.KEEP,
        reason=hold.reason,
        pending=for_now and not extraneous,
        after=task.before,
    )
