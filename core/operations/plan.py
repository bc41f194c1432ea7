"""Plans many projects side by side, each with what those before it bring."""

from __future__ import annotations

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from core.fleet.order import Turn
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.meant import history_of
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.highlights import highlights_of
from core.plan.reasons import Cause
from core.plan.values import Options
from core.records.past_syncs import rollback_target
from core.records.values import SyncRecord
from core.shared_reads import SharedReads
from core.source.values import Revision

__all__ = [
    "Planning",
    "Plans",
    "answered",
    "back_to",
    "highlights_of",
    "plan_all",
    "plan_to_run",
    "prepare_all",
]

Plans = dict[Project, asyncio.Task[Sync]]

_SILENCE_SECONDS = 2.0
_CROWD = 20  # projects in one cluster


class Planning(NamedTuple):
    """What each project is planned with when many are planned together."""

    from_dependencies: FromDependencies
    shared: SharedReads
    pinned: Revision | None

    async def prepare(self, project: Project, options: Options, *, verify: bool = False) -> Sync:
        return await Sync.prepare(
            project,
            options,
            verify=verify,
            from_dependencies=self.from_dependencies,
            shared=self.shared,
            pinned=None if options.commit or options.rollback_to or options.retire else self.pinned,
        )


def plan_all(workspace: Workspace, options: Options, *, verify: bool = False) -> Plans:
    """Starts to plan every project."""
    return prepare_all(workspace, lambda p, planning: planning.prepare(p, options, verify=verify))


def plan_to_run(workspace: Workspace, options: Options, *, dry_run: bool, roll_back: bool) -> Plans:
    """With `roll_back` and no revision in the options, the history chooses one."""
    if roll_back and len(workspace.projects) > 1:
        flags = "--project and --context" if workspace.is_fleet else "--project"
        raise GitopsError(f"a rollback is for one project; choose it with {flags}")

    async def prepare(project: Project, planning: Planning) -> Sync:
        own, verify = options, dry_run or project.dry_run_strategy != "none"
        if roll_back and not options.rollback_to:
            if (deployer := await project.reader.controlled()) and deployer.cannot_roll_back:
                raise Refused(deployer.cannot_roll_back)
            own = back_to(rollback_target(await history_of(project)), options)
        sync = await planning.prepare(project, own, verify=verify)
        if (nameless := Cause.NEEDS_NAME.of()) in sync.plan.obstacles and not verify:
            raise GitopsError(str(nameless))
        return sync

    return prepare_all(workspace, prepare)


def back_to(run: SyncRecord, options: Options) -> Options:
    """For a rollback to that very run. One commit may have been synced with several recipes."""
    return replace(options, rollback_to=run.commit, rollback_run=run.number)


def prepare_all(
    workspace: Workspace, prepare: Callable[[Project, Planning], Awaitable[Sync]]
) -> Plans:
    projects, order = workspace.turns, workspace.order
    tasks: dict[Turn, asyncio.Task[Sync]] = {}

    async def plan(turn: Turn) -> Sync:
        first = [tasks[other] for other in order.dependencies(turn)]
        if first:
            await asyncio.wait(first)
        before = [task.result().proposal for task in first if not task.exception()]
        from_dependencies = FromDependencies.by_all(each.for_dependants for each in before)
        pinned = await asyncio.shield(pins[turn]) if turn in pins else None
        sync = await prepare(projects[turn], Planning(from_dependencies, shared, pinned))
        sync.dependencies, sync.shared = before, shared
        return sync

    sizes = Counter(project.context for project in projects.values())
    shared = SharedReads({context for context, size in sizes.items() if size >= _CROWD})
    pins = _pin(projects, shared) if workspace.is_rollout else {}
    tasks.update((turn, asyncio.create_task(plan(turn))) for turn in projects)
    return {projects[turn]: task for turn, task in tasks.items()}


def _pin(
    projects: Mapping[Turn, Project], shared: SharedReads
) -> dict[Turn, asyncio.Task[Revision | None]]:
    """Resolves each ref once and at once, however late a cluster or a dependency answers."""
    first: dict[object, Revision] = {}

    def revision_of(project: Project) -> Revision | None:
        source = project.reader.source
        with suppress(GitopsError):  # its plan reports that
            revision = source.snapshot(shared=shared).revision
            chosen = first.setdefault((source.place.repository_key, source.project.ref), revision)
            return revision if revision.commit == chosen.commit else replace(chosen, dirty=False)
        return None

    by_label = {project.label: project for project in projects.values()}
    tasks = {
        label: asyncio.create_task(asyncio.to_thread(revision_of, project))
        for label, project in by_label.items()
    }
    return {turn: tasks[project.label] for turn, project in projects.items()}


async def answered(plans: Plans) -> Plans:
    """The plans of whole clusters. Once it has some, it waits for no cluster that is silent."""
    clusters: dict[str, list[Project]] = defaultdict(list)
    for project in plans:
        clusters[project.context].append(project)
    began = time.time()

    def is_silent(projects: Iterable[Project]) -> bool:
        heard = max(began, *(project.last_contact or 0 for project in projects))
        return time.time() > heard + _SILENCE_SECONDS

    while True:
        late = [each for each in clusters.values() if not all(plans[p].done() for p in each)]
        if not late or (len(late) < len(clusters) and all(map(is_silent, late))):
            absent = {project for each in late for project in each}
            return {project: task for project, task in plans.items() if project not in absent}
        await asyncio.wait([plans[project] for each in late for project in each], timeout=0.2)
