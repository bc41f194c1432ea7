"""Makes a plan from what Git wants and what the cluster was seen to have. It reads nothing."""

from __future__ import annotations

import shlex

from core.approval.digest import plan_digest
from core.approval.gate import identity_notices, rule_notices, weigh_gate
from core.controllers.values import Controlled
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import version_of
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Observed, Questions
from core.plan.actions import Actions, blocked
from core.plan.by_controller import (
    controllers_dangers,
    controllers_deletes,
    controllers_notices,
    controllers_obstacles,
    suspends,
)
from core.plan.compare.managers import was_applied
from core.plan.dangers import find_dangers, recipe_dangers
from core.plan.desired.objects import Desired, namespace_key, prerequisites
from core.plan.generated import (
    as_in_every_render,
    never_in_sync,
    overwritten_secrets,
    show_generated,
)
from core.plan.guards.context import GuardContext
from core.plan.helm_releases import plan_take_over
from core.plan.masking import hide_secrets_in_plan, hides_a_change, shown_unchanged
from core.plan.memo import Memo
from core.plan.neighbours import Neighbours, NotListed
from core.plan.order import task_rank
from core.plan.ownership import takeovers_in
from core.plan.prunes import plan_deletes
from core.plan.reasons import Cause, Reason
from core.plan.renames import pair_renames
from core.plan.rights import mark_forbidden, unasked_rights
from core.plan.values import APPLYING, Action, Options, Plan, Task
from core.projects.argo.exclusions import doubts_about
from core.projects.argo.permissions import not_permitted
from core.projects.values import ApplicationSource


def make_plan(
    desired: Desired, observed: Observed, options: Options, memo: Memo | None = None
) -> Plan | Questions:
    """Questions, while the plan depends on something that has not been read."""
    memo, ownership = memo or Memo(), observed.ownership
    memo.use(ownership)
    tasks = _tasks_in_git(Actions(desired, observed, options), memo)
    context = GuardContext(
        desired,
        observed.live,
        Neighbours(observed.discovery, observed.listed),
        options.allow_dangerous,
        observed.referrers,
        rewritten_uids={task.uid for task in tasks if task.uid and task.action in APPLYING},
        retiring=options.retire,
    )
    try:
        if own := observed.control.own:
            return _controllers_plan(own, tasks, context, observed, options, memo)
        tasks, let_go = plan_deletes(tasks, observed, options, context)
    except NotListed as unread:
        return Questions(listings=unread.listings)
    tasks = sorted(tasks, key=task_rank)
    if rights := unasked_rights(tasks, desired, observed):
        return Questions(rights=rights)
    pair_renames(tasks, desired.objects, observed.live.found)
    obstacles = [*mark_forbidden(tasks, desired, observed), *_obstacles(tasks, desired, observed)]
    obstacles += [Cause.NO_CONTROLLER.of()] * options.by_controller
    unlisted = _unlisted(desired, observed, memo)
    inputs, run = desired.inputs, observed.unfinished_run
    dangers, warnings = find_dangers(
        inputs,
        observed.inventory,
        reclaimed=len(observed.lost) + len(unlisted),
        empty=all(each.is_hook for each in desired.objects.values())
        and not (inputs.build.declarations and not any(t.action is Action.PRUNE for t in tasks)),
        prunes=sum(task.action is Action.PRUNE for task in tasks),
        descends=True if options.rollback_to else observed.descends,
        handed_over=sum(t.action is Action.KEEP and t.key in ownership.wanted_by for t in tasks),
        is_moved=ownership.is_moved,
    )
    dangers = [] if options.retire else [*dangers, *recipe_dangers(desired, observed, tasks)]
    dangers += overwritten_secrets(tasks, desired, observed)
    tasks, bound = _shown_and_bound(tasks, desired, observed)
    every_task = memo.among_quiet(tasks)
    take_over = plan_take_over(every_task, desired, observed, options)
    warnings += never_in_sync(tasks)
    versions = {t.key: _version(observed.live.found(t.key)) for t in bound if hides_a_change(t)}
    idle = all(task.action is Action.UNCHANGED for task in tasks)
    takeovers = takeovers_in(every_task, observed)
    former = _former_name(desired, observed)
    digest = plan_digest(
        observed.cluster,
        desired.inventory_ref,
        inputs.config,
        options,
        None if idle and desired.hashed.is_slow else desired.reviewed,
        bound,
        versions,
        observed.approval_state.rules.change,
        takeovers,
    )
    gate = weigh_gate(digest, observed.approval_state)
    return Plan(
        project=inputs.identity.name,
        context=observed.context,
        revision=inputs.snapshot.revision,
        options=options,
        tasks=tuple(every_task),
        digest=digest,
        gate=gate,
        dangers=tuple(dangers),
        obstacles=(*obstacles, *take_over.obstacles),
        notices=(
            *inputs.build.notices,
            *desired.notices,
            *warnings,
            *take_over.notices,
            *_loss_notices(unlisted),
            *identity_notices(observed.cluster, gate),
            *rule_notices(observed.approval_state),
            *([Cause.CONTINUES.of(former)] if former else ()),
            *(
                Cause.LEFT_GIT.of(p.name, shlex.quote(p.name), p.namespace)
                for p in ownership.departed
            ),
        ),
        last_synced=observed.inventory.lineage.commit,
        let_go=tuple(let_go.items()),
        reclaims=tuple(sorted({*unlisted, *observed.lost})) if options.reclaim else (),
        ends_interrupted_run=run is not None and not run.alive,
        forgotten_helm_records=tuple(take_over.forgotten),
        takeovers=takeovers,
        renames_project=former is not None,
    )


def _controllers_plan(
    own: Controlled,
    in_git: list[Task],
    context: GuardContext,
    observed: Observed,
    options: Options,
    memo: Memo,
) -> Plan | Questions:
    """The controller writes the objects, so the user needs rights to the records alone."""
    desired, inputs, state = context.desired, context.desired.inputs, observed.approval_state
    tasks, dangers = controllers_deletes(own, in_git, observed, options, context)
    if rights := unasked_rights([], desired, observed):
        return Questions(rights=rights)
    tasks.sort(key=task_rank)
    pair_renames(tasks, desired.objects, observed.live.found)
    dangers += controllers_dangers(own, tasks, desired, observed, options)
    dangers += overwritten_secrets(tasks, desired, observed)
    obstacles = list(controllers_obstacles(own, tasks, desired, observed, options))
    if options.by_controller:
        obstacles += [*mark_forbidden([], desired, observed), *_not_permitted(desired)]
        if not observed.inventory_namespace_exists:
            obstacles.append(Cause.NO_INVENTORY_NAMESPACE.of(desired.inventory_ref.namespace))
    tasks, bound = _shown_and_bound(tasks, desired, observed)
    versions = {t.key: _version(observed.live.found(t.key)) for t in bound if hides_a_change(t)}
    # It is asked for a commit, so an approval names that too.
    content = f"{desired.reviewed} {inputs.snapshot.revision.commit} {suspends(own, options)}"
    digest = plan_digest(
        observed.cluster,
        desired.inventory_ref,
        inputs.config,
        options,
        content,
        bound,
        versions,
        state.rules.change,
    )
    gate = weigh_gate(digest, state)
    run = observed.unfinished_run
    # What our own sync could not honour, the controller does, and the plan may not show.
    unseen = inputs.config.found.obstacles if inputs.config.found else ()
    unseen += tuple(doubts_about(inputs.config.declared_source, desired.objects))
    return Plan(
        project=inputs.identity.name,
        context=observed.context,
        revision=inputs.snapshot.revision,
        options=options,
        tasks=tuple(memo.among_quiet(tasks)),
        digest=digest,
        gate=gate if options.by_controller else replace(gate, changes_rules=False),
        dangers=tuple(dangers),
        obstacles=tuple(obstacles),
        notices=(
            *controllers_notices(own, tasks, options),
            *inputs.build.notices,
            *desired.notices,
            *(f"the plan may be incomplete: {each}" for each in unseen),
            *never_in_sync(tasks),
            *identity_notices(observed.cluster, gate),
            *(rule_notices(state) if options.by_controller else ()),
        ),
        last_synced=own.revision,
        ends_interrupted_run=bool(options.by_controller and run and not run.alive),
        controller=own.tool_name,
    )


def _not_permitted(desired: Desired) -> list[Reason]:
    source = desired.inputs.config.declared_source
    refused = (
        not_permitted(source, desired.objects) if isinstance(source, ApplicationSource) else ()
    )
    return list(map(Cause.NOT_PERMITTED.of, refused))


def _former_name(desired: Desired, observed: Observed) -> str | None:
    """If this is the project's first plan since it was renamed or moved."""
    lineage = observed.inventory.lineage
    is_renamed = desired.inputs.identity_mark(observed.inventory) != lineage.identity
    return lineage.project if is_renamed or observed.ownership.is_moved else None


def _unlisted(desired: Desired, observed: Observed, memo: Memo) -> list[ObjectKey]:
    """Objects in Git that this project applied, and that its inventory has lost."""
    keys = memo.not_in(observed.inventory) - observed.ownership.owners.keys()
    return sorted(
        key for key in keys if was_applied(observed.live.found(key), desired.inventory_ref)
    )


def _loss_notices(unlisted: list[ObjectKey]) -> list[Reason]:
    lost = some_of(list(map(str, unlisted)))
    return [Cause.UNLISTED.of(lost)] if lost else []


def _version(live: Json | None) -> str | None:
    """Where there is a generation, a status update does not move it."""
    generation = dig(live, "metadata", "generation")
    return version_of(live) if generation is None else str(generation)


def _shown_and_bound(
    tasks: list[Task], desired: Desired, observed: Observed
) -> tuple[list[Task], list[Task]]:
    """The tasks for a person to read, and for the digest."""
    build = desired.inputs.build
    noted = [show_generated(task, desired) for task in tasks] if build.releases else tasks
    shown = hide_secrets_in_plan(noted, desired, observed)
    if not (tasks and any(each.generated for each in build.manifests)):
        return shown, shown
    return shown, hide_secrets_in_plan(as_in_every_render(tasks, desired), desired, observed)


def _tasks_in_git(actions: Actions, memo: Memo) -> list[Task]:
    """Those that are not quiet. The memo has the rest."""
    objects, observed = actions.desired.objects, actions.observed

    def tasks_for(key: ObjectKey) -> tuple[Task, ...]:
        made = actions.tasks_for(objects[key], observed.comparisons[key])
        unchanged = made[0].action is Action.UNCHANGED
        return (shown_unchanged(made[0], actions.desired),) if unchanged else made

    tasks = memo.update(observed.comparisons, tasks_for)
    if len(observed.comparisons) == len(objects):
        return tasks
    return [_unless_incomplete(task, actions.desired, observed) for task in tasks]


def _unless_incomplete(task: Task, desired: Desired, observed: Observed) -> Task:
    """A partial sync may leave out what an object cannot exist without."""
    if task.action in APPLYING or task.action is Action.HOOK:
        for key in prerequisites(desired.objects[task.key], desired.objects):
            if key not in observed.comparisons and observed.live.objects.get(key) is None:
                return blocked(task, Cause.NEEDS_UNSELECTED.of(key))
    return task


def _obstacles(tasks: list[Task], desired: Desired, observed: Observed) -> list[Reason]:
    obstacles, identity, inventory_ref = [], desired.inputs.identity, desired.inventory_ref
    if identity.anonymous and inventory_ref.id == identity.id:
        obstacles.append(Cause.NEEDS_NAME.of())
    if found := desired.inputs.config.found:
        obstacles += map(Cause.AS_DECLARED.of, found.obstacles)
    obstacles += _not_permitted(desired)
    theirs = (n for task in tasks for n in task.notes if n.cause is Cause.DEPLOYED_BY)
    if (note := next(theirs, None)) and any(t.action is not Action.UNCHANGED for t in tasks):
        obstacles.append(Cause.CONTROLLED.of(*note.details))
    namespace = namespace_key(inventory_ref.namespace)
    planned = namespace in observed.comparisons or any(task.key == namespace for task in tasks)
    coming = planned or namespace in desired.from_dependencies.created
    if not observed.inventory_namespace_exists and not coming:
        obstacles.append(Cause.NO_INVENTORY_NAMESPACE.of(inventory_ref.namespace))
    return obstacles
