"""Reads all that a plan needs from the cluster. Any failed read is unknown, never absent."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from functools import cached_property

from core.cluster.access import Access
from core.cluster.client import Client, for_each, together
from core.cluster.errors import ApiError
from core.cluster.live import Live, LiveSet, Unreadable
from core.desired.inputs import Inputs
from core.desired.objects import DesiredSet, place_objects
from core.model.discovery import Discovery
from core.model.errors import ClusterError
from core.model.home import Home
from core.model.keys import Json, ObjectKey
from core.model.kinds import owner_of
from core.model.resources import CONFIG_MAPS, CRDS, NAMESPACES, Resource
from core.observe.comparisons import Verdicts
from core.observe.dry_run import Judge
from core.observe.inventory_home import find_home, inventories_with_id
from core.plan.digest import content_hash
from core.prune.inventory import Inventory, Lineage, read_inventory
from core.prune.legacy_inventory import read_referrers

OnChange = Callable[[ObjectKey | None], None]


class Observation:
    """One build seen against one cluster. `follow` keeps it current."""

    inventory: Inventory
    content: str  # a hash of all that is desired

    def __init__(
        self,
        client: Client,
        inputs: Inputs,
        cluster: str,
        discovery: Discovery,
        home: Home,
        desired: DesiredSet,
    ) -> None:
        self.client = client
        self.inputs = inputs
        self.cluster = cluster
        self.discovery = discovery
        self.home = home
        self.desired = desired
        self.access = Access(client.transport)
        self.live = LiveSet(client, home.object_label)
        self.records = LiveSet(client, home.state_label)
        self.judge = Judge(client, inputs.config)
        self.verdicts = Verdicts(self.judge, desired.objects, self.live, discovery)
        self.lineages: dict[str, Lineage] = {}
        self.referrers: dict[ObjectKey, list[Json]] = {}
        self.leaving: set[ObjectKey] = set()  # in the inventory, and no longer in Git
        self.state_namespace_exists = True
        self.descends: bool | None = True
        self._unserved: dict[tuple[str, str], Unreadable | None] = {}
        self._following = False

    @classmethod
    async def open(
        cls, client: Client, inputs: Inputs, cluster: str, discovery: Discovery
    ) -> Observation:
        home = await find_home(client, inputs)
        desired = await asyncio.to_thread(place_objects, inputs, home, discovery)
        self = cls(client, inputs, cluster, discovery, home, desired)
        bodies = [each.body for _, each in sorted(desired.objects.items())]
        for body in bodies:
            client.transport.redact.learn(body)
        wanted = {
            k: d.readable for k, d in desired.objects.items() if d.readable and not d.is_generated
        }
        records = (home.inventory_key, home.key("run"), home.key("history"))
        self.content, *_ = await together(
            asyncio.to_thread(content_hash, bodies, f"{cluster}/{home.id}"),
            self.live.read(wanted),
            self.records.read(dict.fromkeys(records, CONFIG_MAPS)),
            self.access.may_do_anything(),
        )
        await self._read_inventory()
        return self

    def follow(self, on_change: OnChange) -> None:
        self._following = True
        for objects in (self.live, self.records):
            objects.on_change = on_change
            objects.follow()

    async def close(self) -> None:
        await together(self.live.close(), self.records.close())

    async def catch_up(self) -> None:
        """Reads what the watched objects now point to."""
        if self.record(self.home.inventory_key) is not self.inventory.head:
            await self._read_inventory()
            if self._following:
                self.live.follow()
        owners = {owner_of(self.live.found(key)) for key in self.live.objects}
        unnamed = {owner for owner in owners if owner} - {self.home.id, *self.lineages}
        await for_each(unnamed, self._read_lineage)

    @cached_property
    def awaits_kinds(self) -> bool:
        return any(each.served is None for each in self.desired.objects.values())

    async def look_again(self) -> None:
        """Retries the reads that failed."""
        failed = [key for key, live in self.live.objects.items() if isinstance(live, Unreadable)]
        await for_each(failed, self.live.look_up)
        if any(self._unserved.values()) or not self.state_namespace_exists:
            self._unserved = {kind: await self._doubt_about(*kind) for kind in self._unserved}
            await self._read_inventory()

    def record(self, key: ObjectKey) -> Json | None:
        found = self.records.objects[key]
        if isinstance(found, Unreadable):
            raise ClusterError(f"cannot read the project's state: {found.reason}")
        return found

    def resource_of(self, key: ObjectKey) -> Resource | None:
        desired = self.desired.objects.get(key)
        return desired.readable if desired else self.discovery.find(*key.group_kind)

    def state_of(self, key: ObjectKey) -> Live:
        return (
            self.live.objects[key] if key in self.live.objects else self._unserved[key.group_kind]
        )

    def identity_of(self, key: ObjectKey) -> ObjectKey:
        """An entry may have been recorded before the scope of its kind was known."""
        resource = self.discovery.find(*key.group_kind)
        if resource is None or resource.namespaced == bool(key.namespace):
            return key
        return key._replace(namespace=self.inputs.namespace if resource.namespaced else "")

    async def _read_inventory(self) -> None:
        head = self.record(self.home.inventory_key)
        inventory = await read_inventory(self.client, self.home, head)
        in_git = self.desired.objects.keys() | self.desired.skipped | {self.home.inventory_key}
        leaving = {self.identity_of(key) for key in inventory.entries.keys() - in_git} - in_git
        await together(self._read_objects(leaving), self._read_ancestry(inventory.lineage.commit))
        await self._read_referrers(leaving)
        if head is None:
            with contextlib.suppress(ApiError):
                found = await self.client.get(NAMESPACES, "", self.home.namespace)
                self.state_namespace_exists = found is not None
        else:
            self.state_namespace_exists = True
        self.inventory, self.leaving = inventory, leaving

    async def _read_objects(self, keys: Iterable[ObjectKey]) -> None:
        resources = {key: self.discovery.find(*key.group_kind) for key in keys}
        await self.live.read({key: resource for key, resource in resources.items() if resource})
        unserved = {key.group_kind for key, resource in resources.items() if resource is None}
        for kind in unserved - self._unserved.keys():
            self._unserved[kind] = await self._doubt_about(*kind)

    async def _doubt_about(self, group: str, kind: str) -> Unreadable | None:
        """None when a kind that is not served is really gone, and its objects with it."""
        if group in self.discovery.unreadable_groups:
            return Unreadable(f"API group {group} does not answer")
        try:
            for listed in await self.client.list(CRDS, metadata_only=True):
                if (name := listed["metadata"]["name"]).partition(".")[2] == group:
                    crd = await self.client.get(CRDS, "", name)
                    if crd is not None and crd["spec"]["names"]["kind"] == kind:
                        return Unreadable(f"its CRD exists, but the server does not serve {kind}")
        except ApiError as error:
            if not error.lacks_rights:
                return Unreadable(f"cannot tell whether the kind {kind} is gone: {error}")
        return None

    async def _read_referrers(self, leaving: set[ObjectKey]) -> None:
        legacy = self.inputs.build.legacy_inventory
        key = next((k for k, d in self.desired.objects.items() if d.manifest is legacy), None)
        recorded = read_referrers(self.live.found(key)) if key else {}
        users = {
            self.identity_of(item): [self.identity_of(user) for user in referrers]
            for item, referrers in recorded.items()
        }
        users = {item: found for item, found in users.items() if item in leaving}
        await self._read_objects({user for found in users.values() for user in found})
        self.referrers = {
            item: [live for user in found if (live := self.live.found(user))]
            for item, found in users.items()
        }

    async def _read_ancestry(self, commit: str | None) -> None:
        if commit is None or commit == self.inputs.snapshot.revision.commit:
            self.descends = True
        else:
            self.descends = await asyncio.to_thread(self.inputs.descends_from, commit)

    async def _read_lineage(self, owner: str) -> None:
        self.lineages[owner] = Lineage()
        for namespace in (self.home.namespace, ""):
            with contextlib.suppress(ApiError):
                if found := await inventories_with_id(self.client, namespace, owner):
                    self.lineages[owner] = Lineage.of(found[0])
                    return
