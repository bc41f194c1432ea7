"""Gives an object in Git the one action that its comparison and the flags allow."""

from __future__ import annotations

import json

from msgspec import Struct

from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.kinds import (
    CRD,
    DANGEROUS,
    FIELD_MANAGER,
    NAMESPACE,
    STATEFUL_SET,
    finalizers_of,
    is_terminating,
    owner_of,
    uid_of,
)
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Comparison, Observed
from core.plan.changed_hooks import hook_task
from core.plan.compare.allocations import with_open_allocations
from core.plan.compare.comparer import content
from core.plan.compare.managers import Managers
from core.plan.controllers import controller_of, without_marks, without_our_marks
from core.plan.desired.declared import is_held_back
from core.plan.desired.objects import Desired, DesiredObject
from core.plan.impact import admission_impact, delete_impact, update_impact
from core.plan.ownership import hindrance_to_taking, how_taken, name_owner
from core.plan.reasons import Cause, Reason
from core.plan.transient_refusals import leaving_obstacles, without_transient_refusal
from core.plan.values import Action, Options, Task
from core.records.inventory import Lineage
from core.secrets.fields import LAST_APPLIED, masked


class Actions(Struct, frozen=True):
    desired: Desired
    observed: Observed
    options: Options

    def tasks_for(self, wanted: DesiredObject, comparison: Comparison) -> tuple[Task, ...]:
        """One task, or for a hook one for each of its phases."""
        live, prerequisites = comparison.live, tuple[ObjectKey, ...]()
        if comparison.complaint:
            comparison, prerequisites = without_transient_refusal(
                wanted, comparison, self.desired, self.observed
            )
        config = self.desired.inputs.config
        controller = controller_of(wanted.key, live) if live and not wanted.implied else None
        if own := self.observed.control.own:
            controller = f"{own.tool_name} {own.key.kind}"
            theirs = (each for each in comparison.surplus if each.manager != FIELD_MANAGER)
            comparison = replace(comparison, surplus=tuple(theirs))
            if live is None:
                comparison = replace(comparison, after=without_our_marks(comparison.after))
        looks_on = controller and config.inventory_policy == "must_match"
        if live and controller and looks_on:
            managers = Managers(live, config.hand_edit_managers)
            comparison = without_marks(wanted, comparison, controller, managers)
        after = with_open_allocations(masked(comparison.after), wanted.manifest.body, live)
        first = Task(
            wanted.key,
            Action.UNCHANGED,
            wanted.steps[0].phase,
            wanted.steps[0].wave,
            changes=comparison.changes,
            notes=_notes(comparison),
            warnings=comparison.warnings,
            surplus=comparison.surplus,
            delete_policies=wanted.directives.delete_policies,
            in_turn=wanted.directives.helm_hook,
            depends_on=wanted.directives.depends_on + prerequisites,
            server_checked=comparison.checked,
            uid=uid_of(live),
            origin=wanted.manifest.origin,
            before=after
            if comparison.fingerprint
            else live and masked(content(live, comparison.body)),
            after=after,
        )
        if live and is_held_back(live, config):
            first = replace(first, notes=(*first.notes, Cause.HELD_BACK.of()))
        if comparison.unanswered:
            reason = Cause.UNREADABLE.of(comparison.unanswered)
            return (replace(first, action=Action.UNKNOWN, reason=reason, changes=()),)
        if own:
            first = self._by_controller(first, wanted, comparison)
            later = replace(first, changes=(), impact=(), deletes_live=False)
            return (first, *(replace(later, phase=s.phase, wave=s.wave) for s in wanted.steps[1:]))
        doubts = comparison.refusal or comparison.immutable or (live and is_terminating(live))
        if looks_on and not (doubts or wanted.is_hook or comparison.changes):
            return (replace(first, notes=(*first.notes, Cause.DEPLOYED_BY.of(controller))),)
        if looks_on and wanted.is_hook:  # the controller's last run left it
            notes = (Cause.DEPLOYED_BY.of(controller),)
            return (replace(first, action=Action.HOOK, changes=(), notes=notes),)
        if hindrance := self._hindrance(wanted, comparison):
            return (blocked(first, hindrance),)
        first = self._allowed(first, wanted, comparison)
        if controller and first.action is not Action.UNCHANGED:
            first = replace(first, notes=(*first.notes, Cause.WOULD_UNDO.of(controller)))
        later = (
            replace(first, changes=(), impact=(), deletes_live=False) if wanted.is_hook else first
        )
        if twin := wanted.post_sync_twin:
            later = replace(later, after=masked(twin.body))
        return (first, *(replace(later, phase=s.phase, wave=s.wave) for s in wanted.steps[1:]))

    def _by_controller(self, task: Task, wanted: DesiredObject, comparison: Comparison) -> Task:
        """It takes any object and any field, and no flag of ours makes it replace one."""
        live = comparison.live
        if live is not None and is_terminating(live) and not wanted.is_hook:
            return blocked(task, Cause.BEING_DELETED.of(finalizers_of(live)))
        if comparison.refusal:
            return blocked(task, Cause.REFUSED.of(comparison.refusal))
        if wanted.is_hook:
            # It keeps no record of the hooks that it ran, and takes none for a difference.
            task = hook_task(task, wanted, comparison, self.desired, Lineage())
            return replace(task, reason=None, pending=False)
        if live is None:
            return replace(task, action=Action.CREATE)
        if comparison.immutable and "Force=true" not in wanted.directives.options:
            return blocked(task, Cause.IMMUTABLE.of(comparison.immutable))
        if comparison.immutable or (task.changes and wanted.is_always_replaced):
            why = Cause.IMMUTABLE.of(comparison.immutable) if comparison.immutable else None
            return replaced_by_controller(task, live, why or Cause.ALWAYS_REPLACED.of())
        falls = ["falls to 1 pod until its autoscaler acts"] * _drops_replicas(wanted, live)
        if not (task.changes or falls):
            return task
        taken = (f"takes a field from a controller: {held}" for held in comparison.conflicts)
        impact = (*update_impact(task, live, comparison.after), *falls, *taken)
        return replace(task, action=Action.UPDATE, impact=impact)

    def _hindrance(self, wanted: DesiredObject, comparison: Comparison) -> Reason | None:
        live = None if wanted.implied else comparison.live
        if live and (
            why := hindrance_to_taking(wanted.key, live, self.desired, self.observed, self.options)
        ):
            return why
        marked = live and controller_of(wanted.key, live)
        if marked and (harm := self.observed.control.interfering.get(marked)):
            return Cause.STILL_CONTROLLED.of(harm)
        if live is not None and is_terminating(live) and not wanted.is_hook:
            return Cause.BEING_DELETED.of(finalizers_of(live))
        if comparison.refusal:
            if other := next(leaving_obstacles(wanted, comparison, self.observed), None):
                return Cause.PRUNE_FIRST.of(comparison.refusal, other)
            cause = Cause.SUCCESSOR_REFUSED if comparison.immutable else Cause.REFUSED
            return cause.of(comparison.refusal)
        forced = self.options.force_conflicts or not wanted.directives.options.isdisjoint(
            ("Force=true", "Replace=true")
        )
        if comparison.conflicts and not forced:
            return Cause.CONFLICT.of(some_of(list(comparison.conflicts)))
        return None

    def _allowed(self, task: Task, wanted: DesiredObject, comparison: Comparison) -> Task:
        live = comparison.live
        if wanted.is_hook:
            if comparison.immutable:
                return blocked(task, Cause.IMMUTABLE.of(comparison.immutable))
            lineage = self.observed.inventory.lineage
            return hook_task(task, wanted, comparison, self.desired, lineage)
        if live is None:
            return replace(
                task, action=Action.CREATE, impact=admission_impact(comparison.rewritten)
            )
        if comparison.immutable:
            return self._replacement(task, wanted, live, Cause.IMMUTABLE.of(comparison.immutable))
        handed = how_taken(task.key, self.observed)
        if not task.changes:
            return replace(task, notes=(*task.notes, handed)) if handed else task
        if wanted.is_always_replaced:
            return self._replacement(task, wanted, live, Cause.ALWAYS_REPLACED.of())
        taken = (f"takes a field from a controller: {held}" for held in comparison.conflicts)
        task = replace(task, impact=(*update_impact(task, live, comparison.after), *taken))
        return replace(task, action=Action.UPDATE, reason=handed or self._adoption(task, live))

    def _replacement(self, task: Task, wanted: DesiredObject, live: Json, why: Reason) -> Task:
        kind = task.key.group_kind
        if kind in (NAMESPACE, CRD):
            return blocked(task, Cause.NEVER_REPLACED.of(why, task.key.kind))
        task = replace(task.of_a_new_object(), impact=delete_impact(task.key, live, "foreground"))
        selector = dig(live, "spec", "selector")
        if kind == STATEFUL_SET and selector == dig(wanted.body, "spec", "selector"):
            # The new one adopts them, so nothing stops and no data goes.
            impact = ("keeps its pods and claims", "existing claims keep their size and class")
            task = replace(task, orphans=True, impact=impact)
        if not self.options.allow_replace and "Force=true" not in wanted.directives.options:
            return blocked(task, Cause.NEEDS_REPLACE.of(why))
        task = replace(task, dangerous=kind in DANGEROUS)
        if task.dangerous and not self.options.allow_dangerous:
            return blocked(task, Cause.REPLACE_LOSES_DATA.of(why, task.key.kind))
        return replace(task, action=Action.REPLACE, reason=why)

    def _adoption(self, task: Task, live: Json) -> Reason | None:
        deployers = [entry["manager"] for entry in Managers(live, ()).previous_deployers()]
        if owner_of(live) == self.desired.inventory_ref.id:
            return Cause.TAKEN_OVER.of(deployers[0]) if deployers else None
        whose = name_owner(task.key, live, self.observed.other_projects) or next(
            iter(deployers), ""
        )
        return Cause.ADOPTED_FROM.of(whose) if whose else Cause.ADOPTED.of()


def _notes(comparison: Comparison) -> tuple[Reason, ...]:
    notes = []
    if comparison.unchecked_because:
        how = Cause.NOT_CHECKED if comparison.live is None else Cause.LOCAL_DIFF
        notes.append(how.of(comparison.unchecked_because))
    for cause in (Cause.SET_BY_HAND, Cause.SURPLUS) if comparison.surplus else ():
        by_hand = cause is Cause.SET_BY_HAND
        if fields := [str(each) for each in comparison.surplus if each.by_hand == by_hand]:
            notes.append(cause.of(", ".join(fields)))
    return tuple(notes)


def _drops_replicas(wanted: DesiredObject, live: Json) -> bool:
    """Our own sync keeps the count when Git hands it to an autoscaler. Argo CD's removes it."""
    if not wanted.autoscaled or "replicas" in wanted.body["spec"]:
        return False
    try:
        applied = json.loads(annotations_of(live).get(LAST_APPLIED, "{}"))
    except ValueError:
        return False
    return dig(applied, "spec", "replicas") is not None


def replaced_by_controller(task: Task, live: Json, why: Reason) -> Task:
    impact, loses_data = (
        delete_impact(task.key, live, "background"),
        task.key.group_kind in DANGEROUS,
    )
    return replace(task, action=Action.REPLACE, reason=why, impact=impact, dangerous=loses_data)


def blocked(task: Task, reason: Reason) -> Task:
    return replace(task, action=Action.BLOCKED, reason=reason)
