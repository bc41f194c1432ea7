"""Reads who owns what a plan would take or delete, and whose rules it must pass."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple, Protocol

from core.approval.rules import RecordedRules, RulesInForce, rules_in_force
from core.approval.store import FREEZE, read_cluster_freeze, read_freeze
from core.approval.values import Freeze
from core.cluster.client import Client, for_each
from core.cluster.values import Live, LiveObjects
from core.model.keys import Json, ObjectKey, labels_of, replaced_keys
from core.model.kinds import PROJECT_LABEL, owner_of, uid_of, version_of
from core.model.structs import replace
from core.observe.values import Ownership
from core.plan.desired.objects import Desired
from core.records.inventory import Entries, Inventory, Lineage
from core.records.inventory_ref import InventoryRef
from core.records.inventory_store import read_inventory
from core.records.recipe import Recipe, read_recipe
from core.records.registry import RecordedProject, Registry
from core.records.registry_reader import RegistryReader
from core.records.writing import read_record


class OtherProjects(Protocol):
    """What Git says of the other projects. Each method may build some."""

    async def claims(
        self, registry: Registry, inventory: Inventory
    ) -> tuple[Mapping[ObjectKey, str], tuple[str, ...]]:
        """Each object that one of them builds; and those of them that cannot be built."""

    async def gives_up(self, owner: RecordedProject, keys: set[ObjectKey]) -> set[ObjectKey]: ...

    async def made_by(self, recipe: Recipe, keys: set[ObjectKey]) -> set[ObjectKey]:
        """Those that this project would still build, had its recipe not changed."""

    async def departed(self, registry: Registry, own: InventoryRef) -> list[RecordedProject]: ...


class Standing(NamedTuple):
    ownership: Ownership
    rules: RulesInForce
    freezes: list[Freeze | None]  # those that were set by hand on more than this project
    lineages: Mapping[str, Lineage]  # by inventory id


class OwnershipReader:
    """Looking again costs nothing until an owner, the inventory or the freeze has changed."""

    def __init__(
        self,
        registries: RegistryReader,
        first: Registry,
        others: OtherProjects,
        client: Client,
        desired: Desired,
    ) -> None:
        self._registries, self._others = registries, others
        self._first: Registry | None = first
        self._rules_mark: int | None = None
        self._client, self._desired, self._own = client, desired, desired.inventory_ref
        self._objects: dict[ObjectKey, Live] = {}
        self._doubtful: dict[ObjectKey, Json] = {}
        self._inventory: Inventory | None = None
        self._known: tuple[object, Standing] | None = None

    def forget(self) -> None:
        """No watch covers the other projects' records."""
        self._known = None

    async def have_others_changed(self) -> bool:
        registry = await self._registries.recent([self._own.namespace])
        return registry.rules_mark != self._rules_mark

    async def standing(
        self,
        live: LiveObjects,
        inventory: Inventory,
        leaving: Iterable[ObjectKey],
        freeze_record: Json | None,
        *,
        is_latest_commit: bool,
    ) -> Standing:
        seen = self._objects if inventory is self._inventory else {}
        for key in replaced_keys(seen, live.objects):
            self._doubtful.pop(key, None)
            if (body := live.found(key)) and self._is_doubtful(key, body, inventory):
                self._doubtful[key] = body
        self._objects, self._inventory = dict(live.objects), inventory
        ours = {key for key in leaving if owner_of(live.found(key)) == self._own.id}
        marks = {key: (owner_of(body), uid_of(body)) for key, body in self._doubtful.items()}
        asked = (inventory, marks, ours, version_of(freeze_record))
        if self._known is None or self._known[0] != asked:
            registry = await self._registry({*marks, *ours})
            ownership = await self._ownership(registry, inventory, dict(self._doubtful), ours)
            rules, freezes = await self._rules(registry, inventory, ownership, is_latest_commit)
            named = {owner for owner, _ in marks.values()}
            others = (*registry.projects, *ownership.owners.values()) if named else ()
            lineages = {
                p.inventory_ref.id: p.lineage for p in others if p.inventory_ref.id in named
            }
            self._known = asked, Standing(ownership, rules, freezes, lineages)
        return self._known[1]

    async def _registry(self, contested: set[ObjectKey]) -> Registry:
        """Nothing is taken or deleted on the word of a watch."""
        registry, self._first = self._first, None
        if not (registry and registry.is_whole) or (contested and registry.watched is not None):
            read = self._registries.read if contested else self._registries.recent
            registry = await read({key.namespace for key in contested} | {self._own.namespace})
        self._rules_mark = registry.rules_mark
        return registry

    def _is_doubtful(self, key: ObjectKey, live: Json, inventory: Inventory) -> bool:
        """Whether a live object that Git has is not known to be this project's."""
        wanted = self._desired.objects.get(key)
        if wanted is None or wanted.implied:
            return False
        if owner_of(live) != self._own.id:
            return True
        # A hook is in no inventory, and a chart's crds/ are for all of its releases.
        return not (key in inventory.entries or wanted.is_hook or wanted.manifest.in_crds_folder)

    async def _ownership(
        self,
        registry: Registry,
        inventory: Inventory,
        doubtful: Mapping[ObjectKey, Json],
        leaving: set[ObjectKey],
    ) -> Ownership:
        own, lineage, inputs = self._own, inventory.lineage, self._desired.inputs
        ids = {owner_of(live) for live in doubtful.values()} | ({own.id} if leaving else set())
        candidates = [
            each
            for each in registry.projects
            if each.inventory_ref.id in ids and each.inventory_ref != own
        ]
        listed = list(zip(candidates, await for_each(candidates, self._entries), strict=True))
        owners, unseen, disowned = {}, set[ObjectKey](), (lineage.disowned or "").split()
        for key, live in doubtful.items():
            named = [pair for pair in listed if pair[0].inventory_ref.id == owner_of(live)]
            listing = [project for project, entries in named if key in entries]
            if listing or (named and owner_of(live) != own.id):
                owners[key] = listing[0] if listing else named[0][0]
            elif not registry.is_whole and PROJECT_LABEL in labels_of(live):
                is_surely_ours = owner_of(live) == own.id and key.namespace == own.namespace
                unseen.update(() if is_surely_ours else [key])
        free = {
            k for k, live in doubtful.items() if not owner_of(live) and uid_of(live) in disowned
        }
        for owner in dict.fromkeys(owners.values()):
            keys = {key for key in owners if owners[key] == owner}
            free |= await self._others.gives_up(owner, keys)
        claims, unbuilt = await self._others.claims(registry, inventory) if leaving else ({}, ())
        recipe = read_recipe(lineage.recipe)
        is_elsewhere = lineage.path not in (None, inputs.identity.path)
        return Ownership(
            owners,
            frozenset(free),
            frozenset(unseen),
            {key: claims[key] for key in leaving if key in claims},
            {
                key: str(project)
                for project, entries in listed
                if project.inventory_ref.id == own.id
                for key in leaving & entries.keys()
            },
            unbuilt,
            frozenset(await self._others.made_by(recipe, leaving) if recipe and leaving else ()),
            tuple(await self._others.departed(registry, own)),
            is_elsewhere and await self._is_moved(lineage),
            {key: entries[key] for _, entries in listed for key in owners.keys() & entries.keys()},
        )

    async def _rules(
        self, registry: Registry, inventory: Inventory, ownership: Ownership, is_latest_commit: bool
    ) -> tuple[RulesInForce, list[Freeze | None]]:
        inputs, own = self._desired.inputs, self._own
        owners = list(dict.fromkeys(ownership.owners.values()))
        related = [
            _rules_of(each, for_others=True)
            for each in registry.projects
            if each.inventory_ref != own and each.lineage.rules
            if each.namespace == own.namespace
            or each.is_from(inputs.rule_book.repository_id)
            or each.is_from(inputs.identity.repository_id)
        ]
        in_force = partial(
            rules_in_force,
            inputs.rule_book,
            self._client.transport.target.context,
            RecordedRules.of(inventory.lineage, own.inventory_key) if inventory.head else None,
            list(dict.fromkeys(related)),
            [_rules_of(each, for_others=False) for each in owners],
            is_latest_commit=is_latest_commit,
        )
        records = registry.cluster_freeze_records(own.namespace)
        freezes = [*map(read_cluster_freeze, records), *await for_each(owners, self._freeze_of)]
        has_records = related or inventory.lineage.rules  # only then may Git be asked
        return await asyncio.to_thread(in_force) if has_records else in_force(), freezes

    async def _is_moved(self, lineage: Lineage) -> bool:
        inputs = self._desired.inputs
        if (lineage.identity or self._own.id) in inputs.identity.formerly:
            return True
        folder = (lineage.path or "").removesuffix("#files")
        return await asyncio.to_thread(inputs.was_moved_from, lineage.commit or "", folder)

    async def _entries(self, project: RecordedProject) -> Entries:
        head = await read_record(self._client, project.inventory_ref.inventory_key)
        return (await read_inventory(self._client, project.inventory_ref, head)).entries

    async def _freeze_of(self, project: RecordedProject) -> Freeze | None:
        return read_freeze(await read_record(self._client, project.inventory_ref.key(FREEZE)))


def _rules_of(project: RecordedProject, *, for_others: bool) -> RecordedRules:
    recorded = RecordedRules.of(project.lineage, project.inventory_ref.inventory_key)
    if for_others and project.lineage.declared_in:  # its sync windows are for it alone
        return replace(recorded, rules=replace(recorded.rules, freezes=()))
    return recorded
