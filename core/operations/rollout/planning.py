"""Plans many projects side by side, each with what those before it bring."""

from __future__ import annotations

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping

from core.fleet.order import Order, Turn
from core.operations.project import Project
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.proposal import Proposal
from core.shared_reads import sharing_reads

Propose = Callable[[Project, FromDependencies], Awaitable[Proposal]]
Plans = dict[Project, asyncio.Task[Proposal]]

_SILENCE_SECONDS = 2.0
_CROWD = 20  # projects in one cluster


def plan_all(projects: Mapping[Turn, Project], order: Order, propose: Propose) -> Plans:
    tasks: dict[Turn, asyncio.Task[Proposal]] = {}

    async def plan(turn: Turn) -> Proposal:
        first = [tasks[other] for other in order.dependencies(turn)]
        if first:
            await asyncio.wait(first)
        from_dependencies = FromDependencies.by_all(
            task.result().for_dependants for task in first if not task.exception()
        )
        return await propose(projects[turn], from_dependencies)

    sizes = Counter(project.context for project in projects.values())
    with sharing_reads({context for context, size in sizes.items() if size >= _CROWD}):
        tasks.update((turn, asyncio.create_task(plan(turn))) for turn in projects)
    return {projects[turn]: task for turn, task in tasks.items()}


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
