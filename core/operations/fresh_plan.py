"""A plan that may be run: from fresh reads of Git and the cluster."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable

from msgspec import Struct

from core.model.errors import GitopsError
from core.model.structs import replace
from core.operations.project import Project
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.memo import Memo
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.session.controller_git import obstacles_in_git
from core.session.proposing import propose
from core.session.reader import BeforeBuild, Reader
from core.shared_reads import SharedReads
from core.source.values import Revision

_MOST_BUILDS = 3


class Planner(Struct, frozen=True):
    """Makes one plan, and makes it again when it is about to run."""

    project: Project
    reader: Reader  # for a rollback, of the project as it was
    options: Options
    commit: str | None
    pinned: Revision | None

    async def plan(
        self,
        earlier: Proposal | None,
        verify: bool = False,
        from_dependencies: FromDependencies = NO_DEPENDENCIES,
        together: SharedReads | None = None,
    ) -> Proposal:
        """Everything is read anew, but for what it shares with those that are planned `together`.

        `earlier` spares building, and vetting new objects, again.
        """

        def show(activity: str) -> None:
            self.project.publish(activity=activity)

        reader, built = self.reader, earlier.desired.inputs if earlier else None

        async def inputs(before_build: BeforeBuild) -> Inputs:
            found, policy = await read(before_build), self.options.inventory_policy
            if policy in (None, found.config.inventory_policy):
                return found
            return replace(found, config=replace(found.config, inventory_policy=policy))

        def read(before_build: BeforeBuild) -> Awaitable[Inputs]:
            if self.options.retire:
                return reader.inputs_to_retire()
            return reader.inputs(
                self.commit,
                built,
                before_build,
                shared,
                pinned=self.pinned,
                from_dependencies=from_dependencies,
            )

        try:
            stale: Proposal | None = None
            for _ in range(_MOST_BUILDS):
                shared = together or SharedReads(fresh=reader.connections.fresh)
                show("reading Git and the cluster")
                observer = await reader.observe(inputs, from_dependencies, shared)
                same_build = observer.desired.inputs is built
                if earlier and same_build and observer.cluster == earlier.observed.cluster:
                    observer.comparisons.inherit_creations(earlier.observed.comparisons)
                proposal = await propose(observer, self.options, Memo(), show, verify=verify)
                # A password that was rotated after a chart looked it up would be written back.
                if (
                    from_dependencies != NO_DEPENDENCIES  # its run plans again
                    or (stale and stale.desired.reviewed == proposal.desired.reviewed)
                    or await reader.still_holds(proposal.desired.inputs)
                ):
                    return await self._with_obstacles_in_git(proposal)
                stale = proposal
            raise GitopsError("what the build reads from the cluster keeps changing; try again")
        finally:
            show("")

    async def _with_obstacles_in_git(self, proposal: Proposal) -> Proposal:
        if not self.options.by_controller:
            return proposal
        found = await asyncio.to_thread(tuple, obstacles_in_git(self.reader, proposal))
        obstacles = (*proposal.plan.obstacles, *found)
        return replace(proposal, plan=replace(proposal.plan, obstacles=obstacles))
