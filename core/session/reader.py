"""Reads one project from both sides: Git and the cluster."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from core.cluster.client import Client
from core.cluster.connection import identity_and_kinds
from core.concurrency import together
from core.config.urls import hide_credentials
from core.controllers.history import joined_history
from core.controllers.reading import read_controlled
from core.controllers.values import Controlled, ControllerRef
from core.health.reader import HealthReader
from core.health.values import Health
from core.model.errors import ClusterError, GitopsError, InputError, Problem, SourceError
from core.model.keys import Json
from core.model.structs import replace
from core.observe.chart_view import ChartView
from core.observe.control import ControlReader
from core.observe.departures import departure_notices
from core.observe.finding_inventory import find_inventory, records_namespace
from core.observe.first_reads import FirstReads
from core.observe.observer import Observer
from core.observe.ownership import OwnershipReader
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.inputs import Inputs
from core.records.history import read_history
from core.records.inventory import Lineage, is_inventory_template
from core.records.inventory_ref import InventoryRef
from core.records.recipe import Recipe
from core.records.registry import RecordedProject, Registry
from core.records.values import SyncRecord
from core.records.writing import read_record
from core.session.git_reader import NOTHING_BUILT, GitReader, identity_in
from core.session.other_projects import GitsOtherProjects
from core.session.recipes import Resolved
from core.shared_reads import UNSHARED, SharedReads
from core.source.values import Revision, Snapshot

if TYPE_CHECKING:
    from core.jenkins.monitor import JenkinsMonitor

BeforeBuild = Callable[[Inputs], None]  # hears all but the objects


class Reader(GitReader):
    _jenkins: tuple[Client, JenkinsMonitor] | None = None

    @property
    def jenkins_client(self) -> Client:
        """A controller at a plain URL needs no cluster."""
        return self.connections.get_or_unconnected(self.project.context)

    @property
    def jenkins_namespace(self) -> str:
        return self._namespace_on(self.jenkins_client)

    @property
    def jenkins(self) -> JenkinsMonitor:
        from core.jenkins.monitor import JenkinsMonitor

        client = self.jenkins_client
        if self._jenkins is None or self._jenkins[0] is not client:
            self._jenkins = (
                client,
                JenkinsMonitor(
                    client,
                    self.config,
                    self.selection,
                    lambda: self.namespaces or [self.jenkins_namespace],
                ),
            )
        return self._jenkins[1]

    def health_reader(self) -> HealthReader:
        async def jenkins_health(live: Json) -> Health:
            return await self.jenkins.health(live)

        return HealthReader(self.client, self.project.health, jenkins_health)

    def beside(self, other: Resolved) -> Reader:
        """For a look at the objects that another project builds."""
        reader = Reader(*other, self.connections)
        reader._is_beside = True
        return reader

    async def inputs(
        self,
        revision: str | None = None,
        earlier: Inputs | None = None,
        before_build: BeforeBuild = lambda _: None,
        shared: SharedReads = UNSHARED,
        *,
        pinned: Revision | None = None,
        from_dependencies: FromDependencies = NO_DEPENDENCIES,
    ) -> Inputs:
        """`earlier` is kept while it is true: a chart may render differently each time.

        `pinned` is the revision that a rollout has chosen, should the ref have moved since.
        """
        if self.problem:
            raise self.problem
        namespace = self.namespace
        snapshot = await asyncio.to_thread(self._snapshot, revision, pinned, shared)
        committed = snapshot.revision.commit and not snapshot.revision.dirty
        same_files = earlier is not None and committed and snapshot == earlier.snapshot
        if earlier and same_files and await self.still_holds(earlier, shared):
            return earlier

        async def built(unbuilt_inputs: Inputs) -> Inputs:
            cluster = self.chart_view(unbuilt_inputs, from_dependencies, shared)
            build = await cluster.run(
                lambda: self.source.build(snapshot, namespace, cluster=cluster, shared=shared)
            )
            if (found := self.project.found) and found.siblings:
                kept_in = self.project.inventory_namespace or self.project.default_namespace
                gone = await departure_notices(self.client, kept_in or "default", found.siblings)
                build = replace(build, notices=(*build.notices, *gone))
            recipe = unbuilt_inputs.recipe
            if recipe and self.project.helm.chart and not recipe.declared:
                versions = (each.chart_version for each in build.releases)
                recipe = replace(recipe, chart_version=next(filter(None, versions), None))
            return replace(unbuilt_inputs, build=build, recipe=recipe)

        unbuilt = await asyncio.to_thread(self._unbuilt, snapshot, shared)
        notices: tuple[str, ...] = ()
        if await asyncio.to_thread(self._may_keep_values, snapshot):
            notices, changed = await self._keep_last_values(unbuilt)
            if changed:  # those files may be uncommitted
                snapshot = await asyncio.to_thread(self._snapshot, revision, pinned, shared)
                unbuilt = await asyncio.to_thread(self._unbuilt, snapshot, shared)
        before_build(unbuilt)
        inputs = await built(unbuilt)
        # An inventory template moves the inventory, which says whether a chart is installed.
        if inputs.build.releases and any(
            is_inventory_template(manifest.body) for manifest in inputs.build.manifests
        ):
            inputs = await built(inputs)
        if pinned and not (snapshot.confined or pinned.dirty):
            # The files on disk may have moved on while they were being read.
            again = await asyncio.to_thread(self._snapshot, revision, pinned, UNSHARED)
            if again.confined:
                return await self.inputs(pinned=pinned, from_dependencies=from_dependencies)
        if notices and inputs.build.releases:
            build = replace(inputs.build, notices=(*inputs.build.notices, *notices))
            return replace(inputs, build=build)
        return inputs

    def _may_keep_values(self, snapshot: Snapshot) -> bool:
        helm = self.project.helm
        is_told = helm.user_values_files or helm.set_values or self.today
        return not is_told and self.source.may_have_chart(snapshot)

    async def _last_recipe(self, inputs: Inputs) -> Recipe | None:
        inventory_ref, registry = await self._locate(inputs)
        recorded = registry.find(inventory_ref)
        return recorded.recipe if recorded else None

    async def _keep_last_values(self, unbuilt: Inputs) -> tuple[tuple[str, ...], bool]:
        """As Helm does when it is given none. Returns a notice, and whether the build changes."""
        recipe = await self._last_recipe(unbuilt)
        if recipe and recipe.flags_to_repeat and not self._is_beside:
            flags = " and ".join(recipe.flags_to_repeat)
            fault = (
                f"the last sync had values by {flags}, which Git does not hold; give them again, "
                f"or pass -f {os.devnull} to do without"
            )
            raise InputError([Problem(fault)])
        files = recipe.values_files if recipe else ()
        notices = (f"with the values of the last sync: {', '.join(files)}",) if files else ()
        return notices, self.source.use_recorded_values(files)

    async def inputs_to_retire(self) -> Inputs:
        """Nothing is built, so Git need not have the project, or answer at all."""
        recorded = await self.recorded_project()
        lineage = recorded.lineage
        snapshot = Snapshot(
            Path(), recorded.folder, Revision(lineage.commit), lineage.repository_id
        )
        return Inputs(
            self.project,
            identity_in(recorded),
            recorded.namespace,
            snapshot,
            NOTHING_BUILT,
            await asyncio.to_thread(self._descends_now),
            await asyncio.to_thread(self._rule_book_now),
            recorded.recipe,
            inventory_ref=recorded.inventory_ref,
        )

    async def registry(self, *namespaces: str) -> Registry:
        return await self.connections.registry(self.client).read(namespaces)

    async def find_inventory(self, inputs: Inputs) -> InventoryRef:
        return inputs.inventory_ref or (await self._locate(inputs))[0]

    async def _locate(
        self, inputs: Inputs, registry: Registry | None = None
    ) -> tuple[InventoryRef, Registry]:
        """A project is not taken for new on the word of a watch."""
        client, namespace = self.client, records_namespace(inputs)
        registry = registry or await self.connections.registry(client).recent([namespace])
        inventory_ref = await find_inventory(client, inputs, registry)
        if registry.watched is None or registry.find(inventory_ref):
            return inventory_ref, registry
        return await self._locate(inputs, await self.registry(namespace))

    async def still_holds(self, inputs: Inputs, shared: SharedReads = UNSHARED) -> bool:
        """False once something that a chart has read from the cluster has changed."""
        if (holds := inputs.build.still_holds) is None:
            return True
        if await asyncio.to_thread(self._may_keep_values, inputs.snapshot):
            recipe = await self._last_recipe(inputs)
            if (recipe.values_files if recipe else ()) != inputs.config.helm.recorded_values_files:
                return False
        cluster = self.chart_view(inputs, NO_DEPENDENCIES, shared)
        return await cluster.run(lambda: holds(cluster))

    def chart_view(
        self, inputs: Inputs, from_dependencies: FromDependencies, shared: SharedReads = UNSHARED
    ) -> ChartView:
        return ChartView(
            lambda: self.client,
            lambda: self.find_inventory(inputs),
            self.project,
            from_dependencies,
            shared,
            rollback=self.today is not None,
        )

    async def observe(
        self,
        inputs: Callable[[BeforeBuild], Awaitable[Inputs]],
        from_dependencies: FromDependencies,
        shared: SharedReads = UNSHARED,
    ) -> Observer:
        """The build and the first requests overlap. A fault in the files is reported first."""
        client = self.client
        registries = self.connections.registry(client)
        unbuilt: asyncio.Future[Inputs] = asyncio.Future()
        building = asyncio.ensure_future(inputs(unbuilt.set_result))
        early = None
        controllers = ControlReader(self.connections.get, self.project.context, self.project.found)
        try:
            try:
                (cluster, discovery), registry = await together(
                    identity_and_kinds(client, shared),
                    registries.recent([self.project.inventory_namespace or self.namespace]),
                )
                await controllers.read_declared(discovery)
                await asyncio.wait([unbuilt, building], return_when=asyncio.FIRST_COMPLETED)
                if not building.done() and client.transport.target.context not in shared.crowded:
                    inventory_ref = await find_inventory(client, unbuilt.result(), registry)
                    early = FirstReads(client, inventory_ref, shared)
                    await early.begin(discovery)
            except ClusterError:
                await building
                raise
            built = await building
            others = GitsOtherProjects(self, built, discovery, shared)
            inventory_ref, registry = await self._locate(built, registry)
            owners = partial(OwnershipReader, registries, registry, others)
            observer = await Observer.open(
                client,
                built,
                inventory_ref,
                cluster,
                discovery,
                from_dependencies,
                early,
                shared,
                owners,
                controllers,
            )
        finally:
            building.cancel()
            if early:
                await early.drop_unused()
        if own := observer.control.own:
            self.controller = ControllerRef(observer.control.context, own.key)
        used = {key.namespace for key in observer.desired.objects if key.namespace}
        self.namespaces = sorted(used | {observer.desired.inputs.namespace})
        if self.today or self.recorded:
            return observer
        self.connections.inventory_refs[self.project] = (
            cluster,
            observer.inventory_ref.namespace,
            observer.inventory_ref.id,
        )
        self.require_own_inventory()
        return observer

    def require_own_inventory(self) -> None:
        """Two ids can lead to one repository. Such projects would prune each other's objects."""
        known = self.connections.inventory_refs
        own = known.get(self.project)
        twins = [project for project, each in known.items() if each == own]
        if own and twins[1:]:
            if len({replace(project, context=None) for project in twins}) == 1:
                names = " and ".join(sorted(str(project.context) for project in twins))
                raise GitopsError(f"the contexts {names} lead to one cluster; list only one")
            raise GitopsError(
                f'two projects of the config have the inventory "{own[2]}"; give each a `name`'
            )

    async def history(self) -> tuple[SyncRecord, ...]:
        key = (await self.inventory_ref()).key("history")
        ours = read_history(await read_record(self.client, key))
        return joined_history(own, ours) if (own := await self.controlled()) else ours

    async def controlled(self) -> Controlled | None:
        """What deploys the project, unless we do. It needs no build."""
        if (ref := self.controller) is None:
            return None
        found = self.project.found
        if not (self.recorded or (found and found.no_cluster)):
            recorded = await self.recorded_project()
            if not (recorded.is_empty or recorded.lineage.controller):
                return None
        return await read_controlled(self.connections.get(ref.context), ref.key)

    async def inventory_ref(self) -> InventoryRef:
        """Works while the build is broken, which is when the records are wanted most."""
        if self.recorded:
            return self.recorded.inventory_ref
        try:
            inputs = await self._inputs_built_or_not()
        except SourceError:
            if inventory_ref := await self._inventory_ref_by_recipe():
                return inventory_ref
            raise
        return await self.find_inventory(inputs)

    async def _inputs_built_or_not(self) -> Inputs:
        try:
            return await self.inputs()
        except (InputError, ClusterError):  # a chart may look up what this user cannot read
            return await asyncio.to_thread(lambda: self._unbuilt(self.source.snapshot(), UNSHARED))

    async def _inventory_ref_by_recipe(self) -> InventoryRef | None:
        """Git does not answer. The one record that was made from this very entry is the project."""
        namespace = self.project.inventory_namespace or self.namespace
        address = self.project.id and hide_credentials(self.project.id)
        found = [
            each.inventory_ref
            for each in (await self.registry(namespace)).projects
            if (each.namespace, each.name) == (namespace, self.source.label)
            if address and each.recipe and each.recipe.settings.get("id") == address
        ]
        return found[0] if len(found) == 1 else None

    async def recorded_project(self) -> RecordedProject:
        """As its inventory has it now. Its lineage is empty if there is none."""
        inventory_ref = await self.inventory_ref()
        head = await read_record(self.client, inventory_ref.inventory_key)
        return RecordedProject(inventory_ref, Lineage.of(head), is_empty=head is None)
