"""Reads one project from both sides: Git and the cluster."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from core.approval.rules import rules_for
from core.build.values import Build
from core.cluster.client import Client
from core.cluster.connection import cluster_identity
from core.cluster.discovery import discover
from core.concurrency import together
from core.config.values import Config, ProjectConfig, Selection
from core.diff.origins import Origins
from core.health.reader import HealthReader
from core.health.values import Health
from core.jenkins.monitor import JenkinsMonitor
from core.model.errors import ClusterError, GitopsError, InputError
from core.model.keys import Json
from core.model.resources import CONFIG_MAPS
from core.model.structs import replace
from core.observe.chart_view import ChartView
from core.observe.departures import departure_notices
from core.observe.finding_inventory import find_inventory
from core.observe.first_reads import FirstReads
from core.observe.observer import Observer
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.proposal import Proposal
from core.projects.source import ProjectSource
from core.records.history import read_history
from core.records.inventory import is_inventory_template
from core.records.inventory_ref import InventoryRef
from core.records.values import SyncRecord
from core.session.configs import placed_projects, read_config
from core.session.connections import Connections
from core.shared_reads import UNSHARED, SharedReads
from core.source.values import Snapshot

BeforeBuild = Callable[[Inputs], None]  # hears all but the objects

_NOTHING_BUILT = Build((), lambda manifest, path: manifest.origin)


class Reader:
    def __init__(
        self, selection: Selection, config: Config, project: ProjectConfig, connections: Connections
    ) -> None:
        self.selection = selection
        self.config = config
        self.project = project
        self.connections = connections
        self.source = ProjectSource(selection, config, project)
        self.namespaces: list[str] = []  # those that the latest build uses
        self._jenkins: tuple[Client, JenkinsMonitor] | None = None

    @property
    def client(self) -> Client:
        if (found := self.project.found) and (found.problem or found.no_cluster):
            raise ClusterError(found.problem or found.no_cluster)
        return self.connections.get(self.project.context)

    @property
    def namespace(self) -> str:
        return self._namespace_on(self.client)

    @property
    def jenkins_client(self) -> Client:
        """A controller at a plain URL needs no cluster."""
        return self.connections.get_or_unconnected(self.project.context)

    @property
    def jenkins_namespace(self) -> str:
        return self._namespace_on(self.jenkins_client)

    def _namespace_on(self, client: Client) -> str:
        return self.project.default_namespace or client.transport.target.namespace or "default"

    @property
    def jenkins(self) -> JenkinsMonitor:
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

    def origins(self, proposal: Proposal) -> Origins:
        objects, inputs = proposal.desired.objects, proposal.desired.inputs
        return Origins(self.source, inputs.snapshot, inputs.build, objects, proposal.plan.renames)

    def health_reader(self) -> HealthReader:
        async def jenkins_health(live: Json) -> Health:
            return await self.jenkins.health(live)

        return HealthReader(self.client, self.project.health, jenkins_health)

    async def inputs(
        self,
        revision: str | None = None,
        earlier: Inputs | None = None,
        before_build: BeforeBuild = lambda _: None,
        shared: SharedReads = UNSHARED,
    ) -> Inputs:
        """`earlier` is kept while it is true: a chart may render differently each time."""
        namespace, rollback = self.namespace, revision is not None
        snapshot = await asyncio.to_thread(self.source.snapshot, revision, shared=shared)
        committed = snapshot.revision.commit and not snapshot.revision.dirty
        same_files = earlier is not None and committed and snapshot == earlier.snapshot
        if earlier and same_files and await self.still_holds(earlier, rollback=rollback):
            return earlier

        async def built(unbuilt_inputs: Inputs) -> Inputs:
            cluster = self._chart_view(unbuilt_inputs, rollback)
            build = await cluster.run(
                lambda: self.source.build(snapshot, namespace, cluster=cluster, shared=shared)
            )
            if (found := self.project.found) and found.siblings:
                inventory_ref = self.project.inventory_namespace or self.project.default_namespace
                gone = await departure_notices(
                    self.client, inventory_ref or "default", found.siblings
                )
                build = replace(build, notices=(*build.notices, *gone))
            return replace(unbuilt_inputs, build=build)

        before_build(unbuilt := self._inputs(snapshot, namespace, _NOTHING_BUILT, shared))
        inputs = await built(unbuilt)
        # An inventory template moves the inventory, which says whether a chart is installed.
        if inputs.build.releases and any(
            is_inventory_template(manifest.body) for manifest in inputs.build.manifests
        ):
            return await built(inputs)
        return inputs

    async def still_holds(self, inputs: Inputs, *, rollback: bool = False) -> bool:
        """False once something that a chart has read from the cluster has changed."""
        if (holds := inputs.build.still_holds) is None:
            return True
        cluster = self._chart_view(inputs, rollback)
        return await cluster.run(lambda: holds(cluster))

    def _chart_view(self, inputs: Inputs, rollback: bool) -> ChartView:
        return ChartView(
            lambda: self.client,
            lambda: find_inventory(self.client, inputs),
            self.project,
            rollback=rollback,
        )

    async def observe(
        self,
        inputs: Callable[[BeforeBuild], Awaitable[Inputs]],
        from_dependencies: FromDependencies,
        shared: SharedReads = UNSHARED,
    ) -> Observer:
        """The build and the first requests overlap. A fault in the files is reported first."""
        client = self.client
        unbuilt: asyncio.Future[Inputs] = asyncio.Future()
        building = asyncio.ensure_future(inputs(unbuilt.set_result))
        early = None
        try:
            try:
                cluster, discovery = await shared.request(
                    ("kinds", client),
                    lambda: together(cluster_identity(client), discover(client.transport)),
                )
                await asyncio.wait([unbuilt, building], return_when=asyncio.FIRST_COMPLETED)
                if not building.done() and client.transport.target.context not in shared.crowded:
                    early = FirstReads(
                        client, await find_inventory(client, unbuilt.result()), shared
                    )
                    await early.begin(discovery)
            except ClusterError:
                await building
                raise
            observer = await Observer.open(
                client, await building, cluster, discovery, from_dependencies, early, shared
            )
        finally:
            building.cancel()
            if early:
                await early.drop_unused()
        used = {key.namespace for key in observer.desired.objects if key.namespace}
        self.namespaces = sorted(used | {observer.desired.inputs.namespace})
        self.connections.inventory_refs[self.project] = (
            cluster,
            observer.inventory_ref.namespace,
            observer.inventory_ref.id,
        )
        self.require_own_inventory()
        return observer

    def require_own_inventory(self) -> None:
        """Two ids can lead to one repository. Such projects would prune each other's objects."""
        inventory_refs = self.connections.inventory_refs
        if (own := inventory_refs.get(self.project)) and list(inventory_refs.values()).count(
            own
        ) > 1:
            twins = [
                project for project, inventory_ref in inventory_refs.items() if inventory_ref == own
            ]
            if len({replace(project, context=None) for project in twins}) == 1:
                names = " and ".join(sorted(str(project.context) for project in twins))
                raise GitopsError(f"the contexts {names} lead to one cluster; list only one")
            raise GitopsError(
                f'two projects of the config have the inventory "{own[2]}"; give each a `name`'
            )

    async def config_is_current(self) -> bool:
        """A commit that moves files and their globs together must not be built with the old globs.

        Raises if the config cannot be read now.
        """
        now = await asyncio.to_thread(read_config, self.selection, fresh=True)
        return self.project in await asyncio.to_thread(placed_projects, self.selection, now)

    async def history(self) -> tuple[SyncRecord, ...]:
        key = (await self.inventory_ref()).key("history")
        return read_history(await self.client.get(CONFIG_MAPS, key.namespace, key.name))

    async def inventory_ref(self) -> InventoryRef:
        """Works while the build is broken, which is when the records are wanted most."""
        try:
            inputs = await self.inputs()
        except (InputError, ClusterError):  # a chart may look up what this user cannot read
            snapshot = await asyncio.to_thread(self.source.snapshot)
            inputs = self._inputs(snapshot, self.namespace, _NOTHING_BUILT)
        return await find_inventory(self.client, inputs)

    def _inputs(
        self, snapshot: Snapshot, namespace: str, build: Build, shared: SharedReads = UNSHARED
    ) -> Inputs:
        identity = self.source.identity(snapshot, namespace)
        descends = partial(self.source.descends_from, snapshot, shared=shared)
        rules = rules_for(self.config, self.project, self.client.transport.target.context)
        return Inputs(self.project, identity, namespace, snapshot, build, descends, rules)
