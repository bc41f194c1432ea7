"""The plan of a project that Argo CD or Flux deploys: what it would do, and what it cannot."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from core.approval.schedules import scheduled_freezes
from core.build.directives import read_live_directives
from core.build.flux.marks import has_mark, is_left_alone
from core.build.helm_release import helm_release_of
from core.cluster.values import Unreadable
from core.controllers.values import Controlled, cascades
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.kinds import is_terminating, owner_of
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Observed
from core.plan.actions import replaced_by_controller
from core.plan.cascade import Owners
from core.plan.controllers import controller_of, deployer_of, is_same_deployer
from core.plan.dangers import size_dangers
from core.plan.deletes import with_takes
from core.plan.desired.objects import Desired
from core.plan.desired.selection import select
from core.plan.guards import PROTECTING, first_hold
from core.plan.guards.context import GuardContext, Hold
from core.plan.guards.dangerous_kind import needs_consent
from core.plan.guards.still_desired import still_desired
from core.plan.guards.taken_along import taken_along
from core.plan.order import prune_waves
from core.plan.prunes import kept_task, prune_task
from core.plan.reasons import Cause, Reason
from core.plan.values import APPLYING, DIFFERING, Action, Entry, Options, Phase, Task
from core.projects.values import (
    HELM_RELEASE,
    KUSTOMIZATION,
    ApplicationSource,
    HelmReleaseSource,
    KustomizationSource,
    sources_of,
)

_OURS_ALONE = {
    "allow_replace": "--allow-replace",
    "remove_surplus": "--remove-surplus",
    "reclaim": "--reclaim",
    "forget_helm_release": "--forget-helm-release",
    "retire": "retire",
}
# Flux's CRDs fill these in, or they say only when it acts.
_FLUX_DEFAULTS = {
    "version": "*",
    "reconcileStrategy": "ChartVersion",
    "deletionPropagation": "background",
}
_UNCOMPARED = ("interval", "retryInterval", "timeout", "suspend")


def controllers_deletes(
    own: Controlled, in_git: list[Task], observed: Observed, options: Options, context: GuardContext
) -> tuple[list[Task], list[Reason]]:
    """All of the plan's tasks; and as dangers, what our guards would hold and it will not."""
    tasks: list[Task] = []
    present: dict[ObjectKey, Json] = {}
    for key in sorted(select(observed.leaving, options, observed.discovery)):
        live = observed.state_of(key)
        if isinstance(live, Unreadable):
            tasks.append(
                Task(key, Action.UNKNOWN, Phase.PRUNE, reason=Cause.UNREADABLE.of(live.reason))
            )
        elif live and _is_tracked(own, key, live) and not still_desired(key, live, context):
            present[key] = live
    config, waves = context.desired.inputs.config, prune_waves(present)
    policy = config.prune_propagation_policy if own.tool == "argo-cd" else "background"
    deletes = []
    for key, live in present.items():
        task = prune_task(key, live, waves[key], policy)
        if hold := _spared(own, live, options.prune and config.prune):
            tasks.append(kept_task(task, live, hold))
        else:
            deletes.append(replace(task, reason=Cause.PRUNED_BY.of(own.tool_name)))
    in_git = _side_effects(own, in_git, bool(deletes), options, context)
    deletes += (task for task in in_git if task.replaces)
    cascade = Owners(deletes, context).cascade(deletes)
    context = replace(context, pruned_uids=cascade.going, allow_dangerous=False)
    dangers = []
    for task in deletes:
        if why := _our_objection(task, context) or taken_along(task.key, cascade, context):
            dangers.append(Cause.NOT_HELD.of(own.tool_name, task.key, why.without_remedy))
        tasks.append(with_takes(task, cascade, may_orphan=False))
    return [*(task for task in in_git if not task.replaces), *tasks], dangers


def _side_effects(
    own: Controlled, in_git: list[Task], prunes: bool, options: Options, context: GuardContext
) -> list[Task]:
    """What a run does to one object only because it has something to do to another."""
    writes = prunes or any(task.action in APPLYING for task in in_git)
    if own.tool == "flux":  # a chart's hooks run with an upgrade alone
        return [task for task in in_git if writes or task.action is not Action.HOOK]
    runs = options.by_controller and (writes or any(t.action is Action.HOOK for t in in_git))
    is_whole = not (options.partial or options.prune_only)
    if not (runs and is_whole) or "ApplyOutOfSyncOnly=true" in sync_options(own):
        return in_git

    def with_replacement(task: Task) -> Task:
        wanted, live = context.desired.objects[task.key], context.live.found(task.key)
        if task.action is Action.UNCHANGED and live and wanted.is_always_replaced:
            return replaced_by_controller(task, live, Cause.ALWAYS_REPLACED.of())
        return task

    return list(map(with_replacement, in_git))


def sync_options(own: Controlled) -> list[str]:
    return list(dig(own.body, "spec", "syncPolicy", "syncOptions") or ())


def _our_objection(task: Task, context: GuardContext) -> Reason | None:
    if (live := context.live.found(task.key)) is None:
        return None
    if cascades(live):
        return Cause.DEPLOYS_MORE.of()
    if task.action is Action.PRUNE:
        hold = first_hold(task.key, live, context, PROTECTING)
        return hold.reason if hold else None
    return needs_consent(task.key, live)


def controllers_dangers(
    own: Controlled, tasks: list[Task], desired: Desired, observed: Observed, options: Options
) -> Iterator[Reason]:
    inputs, prunes = desired.inputs, sum(task.action is Action.PRUNE for task in tasks)
    is_empty = all(each.is_hook for each in desired.objects.values())
    yield from size_dangers(len(own.tracked), prunes, empty=is_empty)
    yield from map(
        Cause.OTHER_BRANCH.of, inputs.config.found.other_branches if inputs.config.found else ()
    )
    if observed.descends is False and not options.rollback_to:
        yield Cause.STALE_CLONE.of(inputs.snapshot.revision, (own.revision or "")[:7])
    for task in (task for task in tasks if task.action in APPLYING):
        if live := observed.live.found(task.key):
            marked = deployer_of(task.key, live)
            if owner_of(live) or (marked and not is_same_deployer(marked, own.key)):
                whose = controller_of(task.key, live) or f'inventory "{owner_of(live)}"'
                yield Cause.TAKES_ANOTHERS.of(own.tool_name, task.key, whose)


def controllers_obstacles(
    own: Controlled, tasks: list[Task], desired: Desired, observed: Observed, options: Options
) -> Iterator[Reason]:
    if not options.by_controller:
        if (
            any(task.action not in (Action.UNCHANGED, Action.KEEP) for task in tasks)
            or options.retire
        ):
            yield Cause.CONTROLLED.of(own)
        return
    source, revision = desired.inputs.config.declared_source, desired.inputs.snapshot.revision
    if not isinstance(source, ApplicationSource | KustomizationSource | HelmReleaseSource):
        yield Cause.NOT_AS_CONTROLLER.of(own, own.key.name)
        return
    if revision.dirty:
        yield Cause.UNCOMMITTED.of(own.tool_name)
    if is_terminating(own.body):
        yield Cause.CONTROLLER_CANNOT.of(own, "sync while it is being deleted")
    if differing := _declared_otherwise(own, source, is_rollback=bool(options.rollback_to)):
        yield Cause.DECLARED_OTHERWISE.of(own, some_of(differing), own.key.name)
    cannot = [f"do {flag}" for name, flag in _OURS_ALONE.items() if getattr(options, name)]
    if own.tool == "argo-cd":
        if own.is_running:
            yield Cause.CONTROLLER_BUSY.of(own)
        if options.partial and any(task.action is Action.HOOK for task in tasks):
            cannot.append("run hooks in a partial sync; pass --no-hooks")
        windows = scheduled_freezes(desired.inputs.config.sync_windows, observed.approval_state.now)
        if options.break_glass and not all(each.manual_passes for each in windows):
            cannot.append("sync while a window of its AppProject forbids that; edit the window")
    else:
        cannot += _beyond_flux(own, tasks, options)
        git = observed.control.flux_source
        if git is None and own.key.group_kind == KUSTOMIZATION:
            cannot.append("say which commit it would deploy, since its source is no GitRepository")
        if git and git.revision != revision.commit:
            yield Cause.SOURCE_ELSEWHERE.of(git.key, (git.revision or "unknown")[:7], revision)
    yield from (Cause.CONTROLLER_CANNOT.of(own.tool_name, each) for each in cannot)


def controllers_notices(own: Controlled, tasks: list[Task], options: Options) -> Iterator[Reason]:
    yield from (Cause.CONTROLLER_REPORTS.of(own.tool_name, each) for each in own.errors)
    if suspends(own, options) and any(t.action in (*DIFFERING, Action.HOOK) for t in tasks):
        yield Cause.SUSPENDS.of(own)


def suspends(own: Controlled, options: Options) -> bool:
    """Automatic sync would undo a rollback at once."""
    return bool(options.by_controller and options.rollback_to and own.is_automatic)


def _beyond_flux(own: Controlled, tasks: list[Task], options: Options) -> Iterator[str]:
    if own.is_suspended:
        yield "reconcile what is suspended; `gitops-tui resume` lets it"
    if options.partial or options.prune_only:
        yield "reconcile a part of a project"
    if not options.hooks and own.key.group_kind == HELM_RELEASE:
        yield "leave out hooks for one run"
    if not options.prune and any(task.action is Action.PRUNE for task in tasks):
        yield "leave out pruning for one run"


def _is_tracked(own: Controlled, key: ObjectKey, live: Json) -> bool:
    """Flux goes by its marks on the live object. Argo CD's list says that already."""
    if own.key.group_kind == HELM_RELEASE:
        return helm_release_of(live) is not None
    return own.tool == "argo-cd" or deployer_of(key, live) == own.key


def _spared(own: Controlled, live: Json, is_asked: bool) -> Hold | None:
    if own.key.group_kind == HELM_RELEASE:
        is_kept = annotations_of(live).get("helm.sh/resource-policy") == "keep"
    elif own.key.group_kind == KUSTOMIZATION:
        if not dig(own.body, "spec", "prune"):
            return Hold(Cause.PRUNING_OFF.of("prune: false in its Kustomization"))
        is_kept = is_left_alone(live) or has_mark(live, "prune", "disabled")
    else:
        if not is_asked:
            return Hold(Cause.PRUNING_OFF.of("--no-prune, or no `prune` in its sync policy"))
        is_kept = "Prune=false" in read_live_directives(live).options
    return Hold(Cause.SPARED_BY.of(own.tool_name), Entry.DROPPED) if is_kept else None


def _declared_otherwise(
    own: Controlled,
    source: ApplicationSource | KustomizationSource | HelmReleaseSource,
    *,
    is_rollback: bool,
) -> list[str]:
    """The controller acts on its own object, and the plan was made from the one in Git."""

    def of_application(spec: Json) -> Json:
        names = ("destination", "ignoreDifferences")
        return {name: spec.get(name) for name in names} | {
            "project": spec.get("project") or "default",
            "source": None if is_rollback else sources_of({"spec": spec}),
            "syncOptions": dig(spec, "syncPolicy", "syncOptions"),
        }

    live = own.body.get("spec") or {}
    if isinstance(source, ApplicationSource):
        live, planned = of_application(live), of_application(source.application["spec"])
    else:
        planned = source.spec | ({"chart": None} if "chartRef" in source.spec else {})
    live, planned = _significant(live), _significant(planned)
    return sorted(name for name in {*live, *planned} if live.get(name) != planned.get(name))


def _significant(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_significant, value))
    if not isinstance(value, dict):
        return value
    inner = {
        name: item if name in ("values", "valuesObject", "substitute") else _significant(item)
        for name, item in value.items()
        if name not in _UNCOMPARED and _FLUX_DEFAULTS.get(name) != item
    }
    return {name: item for name, item in inner.items() if item}
