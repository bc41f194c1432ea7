"""Reads all that a plan needs from the cluster. Any failed read is unknown, never absent."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial

from core.approval.reading import read_approval_state
from core.approval.store import FREEZE
from core.build.helm_release import HelmRecords, ReleaseName, helm_release_of
from core.cluster.access import Access
from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.shared_watch import SharedWatches
from core.cluster.values import Discovery, Unreadable
from core.concurrency import together
from core.controllers.values import Control
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey
from core.model.resources import CRDS, NAMESPACES
from core.model.structs import replace
from core.observe.admission import read_admission
from core.observe.comparisons import Comparisons, ShowActivity
from core.observe.control import ControlReader
from core.observe.dry_run import DryRuns
from core.observe.first_reads import FirstReads
from core.observe.helm_records import read_helm_records
from core.observe.lost import LostObjects, is_behind
from core.observe.neighbours import list_neighbours
from core.observe.ownership import OwnershipReader
from core.observe.values import Admission, Observed, Questions, Right
from core.plan.compare.comparer import Comparer
from core.plan.desired.charts import leave_shared_crds
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.desired.objects import Desired
from core.plan.desired.placing import place_objects
from core.plan.desired.selection import to_compare
from core.plan.neighbours import Listed, Listing
from core.plan.values import Options
from core.records.inventory import Inventory
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory
from core.records.kustomize_inventory import read_referrers
from core.records.run_record import unfinished_run, watched_run
from core.records.values import SharedRun
from core.shared_reads import SharedReads
from core.source.commits import SHA

OnChange = Callable[[ObjectKey | None], None]

# No watch covers the neighbours, so a list of them is not believed for long.
_USERS_SECONDS = 5.0
_CONTENTS_SECONDS = 30.0  # a list of every kind costs more
_MANY_OBJECTS = 100


class Observer:
    """Looks at one build in one cluster. Looking again costs only what changed."""

    _inventory: Inventory

    def __init__(
        self,
        client: Client,
        desired: Desired,
        cluster: str,
        discovery: Discovery,
        reads: FirstReads,
        access: Access,
        admission: Admission,
        owners: OwnershipReader,
    ) -> None:
        self.client = client
        self.desired = desired
        self.cluster = cluster
        self.discovery = discovery
        self.inventory_ref = desired.inventory_ref
        self.live, self.records = reads.live, reads.records
        dry_runs = DryRuns(client, Comparer(desired.inputs.config), admission)
        self.comparisons = Comparisons(dry_runs, desired, self.live, discovery, access)
        self._owners = owners
        self._to_compare = cache(partial(to_compare, desired, discovery=discovery))
        self._referrers: dict[ObjectKey, list[Json]] = {}
        self._leaving: frozenset[ObjectKey] = frozenset()
        self._lost = LostObjects(client, desired, discovery, self.live)
        self._inventory_namespace_exists = True
        self._descends: bool | None = True
        self._unserved: dict[tuple[str, str], Unreadable | None] = {}
        self._listed: Listed = {}
        self._helm_records: dict[ReleaseName, HelmRecords] = {}
        self._listed_until: dict[Listing, float] = {}
        self._watching = False
        self.control = Control()

    @classmethod
    async def open(
        cls,
        client: Client,
        inputs: Inputs,
        inventory_ref: InventoryRef,
        cluster: str,
        discovery: Discovery,
        from_dependencies: FromDependencies,
        early: FirstReads | None,
        shared: SharedReads,
        owners: Callable[[Client, Desired], OwnershipReader],
        controllers: ControlReader,
    ) -> Observer:
        reads = (
            early
            if early and early.serve(inventory_ref)
            else FirstReads(client, inventory_ref, shared)
        )
        place = partial(place_objects, inputs, inventory_ref, cluster, discovery, from_dependencies)
        is_controlled = (
            bool(controllers.declared) and inputs.config.inventory_policy == "must_match"
        )
        desired, _ = await together(
            asyncio.to_thread(place, by_controller=is_controlled),
            reads.read_records(),
        )
        client.transport.redactor.learn_build(inputs.build)
        client.transport.redactor.learn_names(
            (inputs.namespace, inventory_ref.id, inventory_ref.slug)
        )
        wanted = {
            k: d.readable for k, d in desired.objects.items() if d.readable and not d.is_generated
        }
        access = shared.read(("access", client), lambda: Access(client.transport))
        admission, _ = await together(
            shared.request(("admission", client), partial(read_admission, client, discovery)),
            together(reads.live.read(wanted), _hash_content(desired), access.may_do_anything()),
        )
        if not is_controlled:
            desired = leave_shared_crds(desired, reads.live.found)
        self = cls(
            client, desired, cluster, discovery, reads, access, admission, owners(client, desired)
        )
        await together(self._read_inventory(), self._read_helm_records())
        self.control = await controllers.read(desired, self.live)
        if self.control.own:
            await self._read_inventory()
        elif is_controlled:  # it has been adopted, so it is placed as a project of our own
            controllers.declared = None
            return await cls.open(
                client,
                inputs,
                inventory_ref,
                cluster,
                discovery,
                from_dependencies,
                None,
                shared,
                owners,
                controllers,
            )
        return self

    async def observe(
        self, options: Options, *, verify: bool = False, progress: ShowActivity = lambda _: None
    ) -> Observed:
        """With `verify`, no earlier finding is trusted."""
        await self._catch_up()
        if takes_lost := options.reclaim or options.retire:
            await self._read_objects(await self._lost.search(self._inventory, everywhere=True))
        hooks = await self._lost.left_by_hooks(self._inventory) if options.retire else set()
        await self._read_objects(hooks)
        lost = self._lost.beside(self._inventory)
        keys = self._to_compare(options)
        self.comparisons.remove_surplus(options.remove_surplus)
        comparisons = await self.comparisons.refresh(
            keys, self._inventory.entries, verify=verify, progress=progress
        )
        now = time.monotonic()
        self._listed_until = {each: at for each, at in self._listed_until.items() if at > now}
        self._listed = {each: self._listed[each] for each in self._listed_until}
        live = self.live.snapshot()
        leaving = self._leaving | lost | hooks if takes_lost else self._leaving
        standing = await self._owners.standing(
            live,
            self._inventory,
            leaving,
            self.records.found(self.inventory_ref.key(FREEZE)),
            is_latest_commit=self._descends is not False,
        )
        approval_state = await read_approval_state(
            self.records.snapshot(),
            self.inventory_ref,
            standing.rules,
            standing.freezes,
            self.client.transport.server_time(),
        )
        return Observed(
            approval_state=approval_state,
            cluster=self.cluster,
            context=self.client.transport.target.context,
            discovery=self.discovery,
            inventory=self._inventory,
            live=live,
            comparisons=comparisons,
            leaving=leaving,
            lost=lost,
            unserved=dict(self._unserved),
            referrers=self._referrers,
            other_projects=standing.lineages,
            ownership=standing.ownership,
            helm_records=self._helm_records,
            inventory_namespace_exists=self._inventory_namespace_exists,
            descends=self._descends,
            history_record=self._record(self.inventory_ref.key("history")),
            run_record=self._record(self.inventory_ref.key("run")),
            unfinished_run=self.unfinished_run(),
            admission=self.comparisons.dry_runs.admission,
            may_do_anything=await self.comparisons.access.may_do_anything(),
            listed=self._listed,
            control=self.control,
        )

    async def answer(self, observed: Observed, questions: Questions) -> Observed:
        async def denies(right: Right) -> tuple[Right, bool]:
            return right, await self.denies(right)

        listed, denied = await together(
            list_neighbours(self.client, questions.listings), for_each(questions.rights, denies)
        )
        for listing in listed:
            seconds = _USERS_SECONDS if listing.whole else _CONTENTS_SECONDS
            self._listed_until[listing] = time.monotonic() + seconds
        self._listed = {**observed.listed, **listed}
        return replace(observed, listed=self._listed, denied={**observed.denied, **dict(denied)})

    def watch(self, on_change: OnChange, watches: SharedWatches | None) -> None:
        self._watching = True
        for objects in (self.live, self.records):
            objects.on_change, objects.watches = on_change, watches
            objects.follow()

    async def close(self) -> None:
        await together(self.live.close(), self.records.close())

    @property
    def expires(self) -> float:
        """When something that no watch covers should be looked at again."""
        return min(self.comparisons.expires, *self._listed_until.values(), math.inf)

    @cached_property
    def awaits_kinds(self) -> bool:
        return any(each.served is None for each in self.desired.objects.values())

    def watched_run(self) -> tuple[SharedRun | None, SharedRun | None]:
        return watched_run(
            self._record(self.inventory_ref.key("run")), self.client.transport.server_time()
        )

    def unfinished_run(self) -> SharedRun | None:
        record = unfinished_run(self._record(self.inventory_ref.key("run")))
        return record.shared(self.client.transport.server_time()) if record else None

    async def look_again(self, shared: SharedReads) -> bool:
        """Forgets the user's rights and the webhooks, and retries the reads that failed.

        False if nothing has changed that bears on a project which is in sync.
        """
        client, before = self.client, (self.comparisons.dry_runs.admission, self._helm_records)
        self.comparisons.access = shared.read(("access", client), lambda: Access(client.transport))
        self._owners.forget()
        reading = partial(read_admission, client, self.discovery)
        self.comparisons.use(admission := await shared.request(("admission", client), reading))
        failed = [key for key, live in self.live.objects.items() if isinstance(live, Unreadable)]
        await for_each(failed, self.live.look_up)
        if any(found.keys for found in self._helm_records.values()):
            await self._read_helm_records()
        if any(self._unserved.values()) or not self._inventory_namespace_exists:
            self._unserved = {kind: await self._doubt_about(*kind) for kind in self._unserved}
            await self._read_inventory()
            return True
        is_same = not failed and before == (admission, self._helm_records)
        return not is_same or await self._owners.have_others_changed()

    async def _catch_up(self) -> None:
        """Reads what the watched objects now point to."""
        if self._record(self.inventory_ref.inventory_key) is not self._inventory.head:
            await self._read_inventory()
            if self._watching:
                self.live.follow()
        await asyncio.sleep(0)  # a console shares this loop, and each of these passes is long

    async def denies(self, right: Right) -> bool:
        return await self.comparisons.access.denies(*right)

    def _record(self, key: ObjectKey) -> Json | None:
        found = self.records.objects[key]
        if isinstance(found, Unreadable):
            raise ClusterError(f"cannot read the project's state: {found.reason}")
        return found

    def _identity_of(self, key: ObjectKey) -> ObjectKey:
        return self.desired.identity_of(key, self.discovery)

    async def _read_helm_records(self) -> None:
        names = {helm_release_of(self.live.found(key)) for key in self.desired.objects}
        names.update(release.name for release in self.desired.inputs.build.releases)
        known = [name for name in names if name]
        project = self.desired.inputs.config
        found = await for_each(known, lambda name: read_helm_records(self.client, project, name))
        self._helm_records = dict(zip(known, found, strict=True))

    async def _read_inventory(self) -> None:
        head = self._record(self.inventory_ref.inventory_key)
        inventory = await read_inventory(self.client, self.inventory_ref, head)
        await asyncio.sleep(0)  # a console shares this loop
        in_git = (
            self.desired.objects.keys() | self.desired.skipped | {self.inventory_ref.inventory_key}
        )
        listed, last = frozenset(inventory.entries), inventory.lineage.commit
        if own := self.control.own:
            listed, last = own.tracked, own.revision if SHA.fullmatch(own.revision or "") else None
        leaving = {self._identity_of(key) for key in listed - in_git} - in_git
        await together(self._read_objects(leaving), self._read_ancestry(last))
        await self._read_referrers(leaving)
        in_doubt = is_behind(inventory, self._record(self.inventory_ref.key("history")))
        await self._read_objects(await self._lost.search(inventory, everywhere=in_doubt))
        if head is None:
            with contextlib.suppress(ApiError):
                found = await self.client.get(NAMESPACES, "", self.inventory_ref.namespace)
                self._inventory_namespace_exists = found is not None
        else:
            self._inventory_namespace_exists = True
        self._inventory, self._leaving = inventory, frozenset(leaving)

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
        legacy = self.desired.inputs.build.legacy_inventory
        key = next((k for k, d in self.desired.objects.items() if d.manifest is legacy), None)
        recorded = read_referrers(self.live.found(key)) if key else {}
        users = {
            self._identity_of(item): [self._identity_of(user) for user in referrers]
            for item, referrers in recorded.items()
        }
        users = {item: found for item, found in users.items() if item in leaving}
        await self._read_objects({user for found in users.values() for user in found})
        self._referrers = {
            item: [live for user in found if (live := self.live.found(user))]
            for item, found in users.items()
        }

    async def _read_ancestry(self, commit: str | None) -> None:
        if commit is None or commit == self.desired.inputs.snapshot.revision.commit:
            self._descends = True
        else:
            self._descends = await asyncio.to_thread(self.desired.inputs.descends_from, commit)


async def _hash_content(desired: Desired) -> None:
    """The hash is slow, so another core makes it while the objects are being listed."""
    if len(desired.objects) >= _MANY_OBJECTS:
        await asyncio.to_thread(lambda: desired.content)
