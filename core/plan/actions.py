"""Turns what is true of an object into the one action that the flags allow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from core.compare.managers import Managers
from core.desired.normalise import without_bookkeeping
from core.desired.objects import Desired
from core.model.config import ProjectConfig
from core.model.directives import BEFORE_CREATION, COMPARE_OPTIONS, listed, read_live_directives
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import (
    CRD,
    DANGEROUS,
    JOB,
    NAMESPACE,
    POD,
    finalizers_of,
    is_terminating,
    owner_of,
    uid_of,
)
from core.model.plan import Action, Options, Phase, Task
from core.model.secrets import masked
from core.model.text import some_of
from core.observe.dry_run import Verdict, content
from core.plan.guards.context import Entry, Hold
from core.plan.guards.dangerous_kind import needs_consent
from core.plan.impact import delete_impact, update_impact
from core.plan.ownership import may_take, name_owner, why_not_taken
from core.prune.inventory import Lineage


def recreated_each_run(hook: Desired) -> bool:
    """A finished Job cannot run again in place; a Namespace or a claim must not be deleted."""
    if hook.key.group_kind in DANGEROUS:
        return False
    runs_once = hook.key.group_kind in (JOB, POD, ("argoproj.io", "Workflow"))
    return runs_once or BEFORE_CREATION in hook.directives.delete_policies


@dataclass(frozen=True)
class Decider:
    config: ProjectConfig
    inventory_id: str
    options: Options
    lineages: Mapping[str, Lineage]

    def tasks_for(self, desired: Desired, verdict: Verdict) -> tuple[Task, ...]:
        live = verdict.live
        after = masked(verdict.after)
        first = Task(
            desired.key,
            Action.UNCHANGED,
            desired.steps[0].phase,
            desired.steps[0].wave,
            changes=verdict.changes,
            notes=self._notes(verdict),
            delete_policies=desired.directives.delete_policies,
            depends_on=desired.directives.depends_on,
            server_checked=verdict.checked,
            uid=uid_of(live),
            origin=desired.manifest.origin,
            before=after if verdict.fingerprint else live and masked(content(live, verdict.body)),
            after=after,
        )
        first = self._hindered(first, desired, verdict) or self._allowed(first, desired, verdict)
        later = desired.steps[1:] if first.action is Action.HOOK else ()
        return (first, *(replace(first, phase=step.phase) for step in later))

    def _hindered(self, task: Task, desired: Desired, verdict: Verdict) -> Task | None:
        live = None if desired.implied else verdict.live
        if verdict.unanswered:
            return replace(task, action=Action.UNKNOWN, reason=verdict.unanswered, changes=())
        if live is not None and not may_take(live, self.inventory_id, self.config.inventory_policy):
            return _blocked(task, why_not_taken(task.key, live, self.lineages))
        if live is not None and is_terminating(live) and not desired.is_hook:
            return _blocked(task, f"it is being deleted{finalizers_of(live)}; sync once it is gone")
        if verdict.refusal:
            return _blocked(task, verdict.refusal)
        forced = self.options.force_conflicts or not desired.directives.options.isdisjoint(
            ("Force=true", "Replace=true")
        )
        if verdict.conflicts and not forced:
            remedy = "--force-conflicts takes it; ignore_differences in the config leaves it"
            return _blocked(
                task, f"{some_of(list(verdict.conflicts))}; {remedy}", "force_conflicts"
            )
        return None

    def _allowed(self, task: Task, desired: Desired, verdict: Verdict) -> Task:
        live = verdict.live
        if desired.is_hook:
            earlier = live is not None and recreated_each_run(desired)
            notes = ("the one from an earlier run is deleted first",) if earlier else ()
            return replace(task, action=Action.HOOK, changes=(), notes=(*task.notes, *notes))
        if live is None:
            return replace(task, action=Action.CREATE)
        always = {"Force=true", "Replace=true"} <= desired.directives.options
        if verdict.immutable or (always and task.changes and task.key.group_kind not in DANGEROUS):
            return self._replacement(task, desired, verdict, live)
        if not task.changes:
            return task
        impact = update_impact(task, live, verdict.after)
        impact += tuple(f"takes a field from a controller: {held}" for held in verdict.conflicts)
        return replace(task, action=Action.UPDATE, reason=self._adoption(task, live), impact=impact)

    def _replacement(self, task: Task, desired: Desired, verdict: Verdict, live: Json) -> Task:
        options, kind = desired.directives.options, task.key.group_kind
        why = "it has the sync options Force=true and Replace=true"
        if verdict.immutable:
            why = f"{verdict.immutable} is immutable"
        if kind in (NAMESPACE, CRD):
            return _blocked(task, f"{why}, and a {task.key.kind} is never replaced")
        task = replace(task, impact=delete_impact(task.key, live, "foreground"))
        if not self.options.allow_replace and "Force=true" not in options:
            remedy = "--allow-replace deletes the object and creates it again"
            return _blocked(task, f"{why}; {remedy}", "allow_replace")
        task = replace(task, dangerous=kind in DANGEROUS)
        if task.dangerous and not self.options.allow_dangerous:
            remedy = f"replacing a {task.key.kind} can lose data, and needs --allow-dangerous"
            return _blocked(task, f"{why}; {remedy}", "allow_dangerous")
        return replace(task, action=Action.REPLACE, reason=why)

    def _adoption(self, task: Task, live: Json) -> str | None:
        deployers = Managers(live, ()).previous_deployers()
        if owner_of(live) == self.inventory_id:
            return f"takes over from {deployers[0]['manager']}" if deployers else None
        whose = name_owner(task.key, live, self.lineages) or (deployers and deployers[0]["manager"])
        return f"adopted from {whose}" if whose else "adopted"

    def _notes(self, verdict: Verdict) -> tuple[str, ...]:
        notes = []
        if verdict.unchecked_because:
            how = "not checked by the server" if verdict.live is None else "a local diff"
            notes.append(f"{how}: {verdict.unchecked_because}")
        if verdict.live is not None:
            managers = Managers(verdict.live, self.config.hand_edit_managers)
            changed = [change.path for change in verdict.changes]
            added = [a for a in managers.added_by_hand() if not a.startswith(tuple(changed))]
            if added:
                notes.append(f"set by hand, not in Git, and left as it is: {some_of(added, 5)}")
        return tuple(notes)

    def leaving(self, key: ObjectKey, live: Json, wave: int, hold: Hold | None) -> Task:
        """The task of an object that the inventory lists and Git no longer does."""
        task = Task(
            key,
            Action.PRUNE,
            Phase.PRUNE,
            wave,
            dangerous=needs_consent(key, live) is not None,
            depends_on=read_live_directives(live).depends_on,
            uid=uid_of(live),
            before=masked(without_bookkeeping(live)),
        )
        if hold is None:
            notes = (f"already terminating{finalizers_of(live)}",) if is_terminating(live) else ()
            impact = delete_impact(key, live, self.config.prune_propagation_policy)
            return replace(task, impact=impact, notes=notes)
        extraneous = "IgnoreExtraneous" in listed(annotations_of(live), COMPARE_OPTIONS)
        return replace(
            task,
            action=Action.KEEP,
            reason=hold.reason,
            unlocked_by=hold.unlocked_by,
            pending=hold.entry is Entry.STAYS and self.prunes and not extraneous,
            after=task.before,
        )

    @property
    def prunes(self) -> bool:
        return self.options.prune and self.config.prune


def _blocked(task: Task, reason: str, unlocked_by: str | None = None) -> Task:
    return replace(task, action=Action.BLOCKED, reason=reason, unlocked_by=unlocked_by)
