"""Assembles a plan from an observation."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from core.cluster.live import Unreadable
from core.desired.objects import namespace_key, prerequisites
from core.desired.selection import select, unmatched
from core.model.keys import Json, ObjectKey
from core.model.kinds import uid_of, version_of
from core.model.plan import APPLYING, Action, Options, Phase, Plan, Task
from core.observe.comparisons import Progress
from core.observe.dry_run import Verdict
from core.observe.neighbours import Survey
from core.observe.observer import Observation
from core.plan.actions import Decider
from core.plan.dangers import find_dangers
from core.plan.digest import plan_digest
from core.plan.guards import find_holds
from core.plan.guards.context import Entry, Hold, Scene
from core.plan.order import prune_waves, task_rank
from core.plan.renames import pair_renames
from core.plan.rights import mark_forbidden, missing_state_rights

NEEDS_NAME = "a folder outside Git needs --name to sync: the name decides what it may prune"
_SURVEY_SECONDS = 5.0


@dataclass(frozen=True, eq=False)
class Proposal:
    """A plan, and what is needed to run it. Only `plan` may be shown."""

    plan: Plan
    observation: Observation = field(repr=False)
    verdicts: Mapping[ObjectKey, Verdict] = field(repr=False)
    scene: Scene = field(repr=False)
    # Inventory entries that a run drops without deleting anything.
    let_go: Mapping[ObjectKey, Entry] = field(repr=False)
    unmatched_patterns: frozenset[str]


class Planner:
    """Remembers its last answers, so that planning again costs only what changed."""

    def __init__(self, observation: Observation, options: Options) -> None:
        self._seen = observation
        self._options = options
        self._decider = Decider(
            observation.inputs.config, observation.home.id, options, observation.lineages
        )
        self._tasks: dict[ObjectKey, tuple[Verdict, tuple[Task, ...]]] = {}
        self._bodies = {key: each.body for key, each in observation.desired.objects.items()}
        self._survey: tuple[float, Survey] | None = None

    @property
    def has_expired(self) -> bool:
        """True when something that no watch covers should be looked at again."""
        surveyed = self._survey is not None and self._survey[0] < time.monotonic()
        return (surveyed and bool(self._seen.leaving)) or self._seen.verdicts.has_expired

    async def propose(
        self, *, verify: bool = False, progress: Progress = lambda _: None
    ) -> Proposal:
        seen, options = self._seen, self._options
        await seen.catch_up()
        everything = [*seen.desired.objects, *seen.leaving]
        chosen = select(everything, options, seen.discovery)
        wanted = [
            key
            for key, desired in seen.desired.objects.items()
            if key in chosen and (options.hooks or not desired.is_hook)
            # A misspelt kind makes the real object look as if it had left Git, so it stops `prune`.
            if not options.prune_only or desired.is_unidentified
        ]
        await seen.verdicts.refresh(
            wanted, seen.inventory.entries, verify=verify, progress=progress
        )
        verdicts = {key: seen.verdicts.known[key] for key in wanted}
        tasks = [task for key in wanted for task in self._tasks_for(key, verdicts[key])]
        self._block_without_prerequisites(tasks, verdicts)
        scene = self._scene(tasks)
        let_go = await self._add_leaving(tasks, sorted(seen.leaving & chosen), scene)
        tasks.sort(key=task_rank)
        pair_renames(tasks, seen.desired.objects, seen.live.found)
        obstacles = await self._obstacles(tasks)
        plan = self._plan(tasks, obstacles)
        stray = frozenset(unmatched(everything, options, seen.discovery))
        return Proposal(plan, seen, verdicts, scene, let_go, stray)

    def _tasks_for(self, key: ObjectKey, verdict: Verdict) -> tuple[Task, ...]:
        if (known := self._tasks.get(key)) is None or known[0] is not verdict:
            tasks = self._decider.tasks_for(self._seen.desired.objects[key], verdict)
            known = self._tasks[key] = (verdict, tasks)
        return known[1]

    def _block_without_prerequisites(
        self, tasks: list[Task], verdicts: Mapping[ObjectKey, Verdict]
    ) -> None:
        objects = self._seen.desired.objects
        if len(verdicts) == len(objects):
            return
        for index, task in enumerate(tasks):
            if task.action in APPLYING or task.action is Action.HOOK:
                for key in prerequisites(objects[task.key], objects):
                    if key not in verdicts and self._seen.live.objects.get(key) is None:
                        reason = f"it needs {key}, which does not exist and is not selected"
                        tasks[index] = replace(task, action=Action.BLOCKED, reason=reason)

    def _scene(self, tasks: list[Task]) -> Scene:
        seen = self._seen
        if self._survey is None or self._survey[0] < time.monotonic():
            self._survey = (time.monotonic() + _SURVEY_SECONDS, Survey(seen.client, seen.discovery))
        desired_uids = (uid_of(seen.live.found(key)) for key in self._bodies if seen.leaving)
        return Scene(
            inventory_id=seen.home.id,
            state_namespace=seen.home.namespace,
            allow_dangerous=self._options.allow_dangerous,
            desired=self._bodies,
            desired_uids={uid for uid in desired_uids if uid},
            rewritten_uids={task.uid for task in tasks if task.uid and task.action in APPLYING},
            pruned_uids=(),
            referrers=seen.referrers,
            survey=self._survey[1],
        )

    async def _add_leaving(
        self, tasks: list[Task], keys: list[ObjectKey], scene: Scene
    ) -> dict[ObjectKey, Entry]:
        let_go: dict[ObjectKey, Entry] = {}
        present: dict[ObjectKey, Json] = {}
        for key in keys:
            live = self._seen.state_of(key)
            if isinstance(live, Unreadable):
                tasks.append(Task(key, Action.UNKNOWN, Phase.PRUNE, reason=live.reason))
            elif live is None:
                let_go[key] = Entry.DROPPED
            else:
                present[key] = live
        if self._decider.prunes:
            holds = await find_holds(present, scene)
        else:
            cause = "prune: false in the config" if self._options.prune else "--no-prune"
            holds = dict.fromkeys(present, Hold(f"pruning is off ({cause})"))
        waves = prune_waves(present)
        for key, body in present.items():
            tasks.append(self._decider.leaving(key, body, waves[key], hold := holds.get(key)))
            if hold is not None and hold.entry is not Entry.STAYS:
                let_go[key] = hold.entry
        return let_go

    async def _obstacles(self, tasks: list[Task]) -> list[str]:
        seen = self._seen
        obstacles = await mark_forbidden(seen.access, tasks, seen.resource_of)
        if lacking := await missing_state_rights(seen.access, seen.home):
            obstacles.append(lacking)
        if seen.inputs.identity.anonymous and seen.home.id == seen.inputs.identity.id:
            obstacles.append(NEEDS_NAME)
        namespace = namespace_key(seen.home.namespace)
        if not seen.state_namespace_exists and not any(t.key == namespace for t in tasks):
            obstacles.append(
                f'namespace "{namespace.name}", which holds the project\'s inventory, '
                "does not exist and this plan does not create it"
            )
        return obstacles

    def _plan(self, tasks: list[Task], obstacles: list[str]) -> Plan:
        seen, options, inputs = self._seen, self._options, self._seen.inputs
        dangers, warnings = find_dangers(
            inputs,
            seen.inventory,
            empty=all(each.is_hook for each in seen.desired.objects.values()),
            prunes=sum(task.action is Action.PRUNE for task in tasks),
            descends=True if options.rollback_to else seen.descends,
        )
        versions = {t.key: version_of(seen.live.found(t.key)) for t in tasks if t.changes}
        return Plan(
            project=inputs.identity.name,
            context=seen.client.transport.target.context,
            revision=inputs.snapshot.revision,
            options=options,
            tasks=tuple(tasks),
            digest=plan_digest(
                seen.cluster, seen.home, inputs.config, options, seen.content, tasks, versions
            ),
            dangers=tuple(dangers),
            obstacles=tuple(obstacles),
            notices=(*inputs.build.notices, *seen.desired.notices, *warnings),
            last_synced=seen.inventory.lineage.commit,
        )
