"""Finds where a project's inventory lives."""

from __future__ import annotations

import asyncio

from core.cluster.client import Client
from core.model.errors import ClusterError, InputError, Problem
from core.model.keys import Json, ObjectKey, labels_of
from core.model.kinds import CONFIG_MAP
from core.model.resources import CONFIG_MAPS
from core.plan.desired.inputs import Inputs
from core.projects.identity import is_derived
from core.records.inventory import ID_LABEL, is_inventory_template
from core.records.inventory_ref import InventoryRef, slug_of
from core.records.registry import RecordedProject, Registry
from core.records.releases import read_releases
from core.records.writing import read_record


async def find_inventory(client: Client, inputs: Inputs, registry: Registry) -> InventoryRef:
    if inputs.inventory_ref:
        return inputs.inventory_ref
    if (found := inputs.config.found) and (kept := registry.beside_controller(found.identity)):
        return kept.inventory_ref
    namespace = records_namespace(inputs)
    if from_template := _from_template(inputs, namespace):
        return from_template
    if inventory_id := inputs.config.inventory_id:
        named = await inventories_with_id(client, namespace, inventory_id)
        if len(named) > 1:
            raise ClusterError(f'several inventories in {namespace} have the id "{inventory_id}"')
        if named:
            return InventoryRef(inventory_id, namespace, named[0]["metadata"]["name"])
        return own_inventory(inventory_id, namespace)
    identity = inputs.identity
    here = {each.identity: each for each in registry.projects if each.namespace == namespace}
    ids = {each.inventory_ref.id for each in here.values()}
    # The project may have been synced from another address of its repository.
    for id_ in (identity.id, *dict(identity.other_origins).values()):
        if id_ in here:
            return here[id_].inventory_ref
        is_named_by_id = inputs.config.name and is_derived(id_)
        if id_ in ids and is_named_by_id:
            return own_inventory(id_, namespace)
        # A role may allow each record by its name, and no list.
        is_unseen = not registry.is_whole and id_ != identity.id and id_ not in ids
        own = own_inventory(id_, namespace)
        if is_unseen and await read_record(client, own.inventory_key):
            return own
    for earlier in here.values():
        if await _continues(inputs, earlier):
            return earlier.inventory_ref
    # A project that was renamed keeps its id, so a newcomer under its old name needs another.
    free = (identity.id, *(f"{identity.id[:44]}-{n}" for n in range(2, len(ids) + 3)))
    return own_inventory(next(id_ for id_ in free if id_ not in ids), namespace)


def records_namespace(inputs: Inputs) -> str:
    if inputs.inventory_ref:
        return inputs.inventory_ref.namespace
    return inputs.config.inventory_namespace or inputs.namespace


async def _continues(inputs: Inputs, earlier: RecordedProject) -> bool:
    """Whether a project without records of its own is this one, under a new name."""
    identity, lineage = inputs.identity, earlier.lineage
    same_repository = identity.has_origin(lineage.repository_id or "")
    if earlier.identity in identity.formerly:
        return True
    if same_repository and lineage.project in inputs.config.formerly:  # it had no name of its own
        return True
    if identity.release and earlier.identity == identity.release[1]:
        return any(each.name == identity.release[0] for each in read_releases(lineage.releases))
    if inputs.config.name or not (same_repository and is_derived(earlier.identity)):
        return False
    recipe = earlier.recipe
    if recipe and (recipe.declared or recipe.release_name != (identity.release or [None])[0]):
        return False
    if recipe and recipe.settings.get("default_namespace", inputs.namespace) != inputs.namespace:
        return False
    if lineage.path == identity.path:  # after a move, it was continued with --name and its id
        return lineage.project == earlier.inventory_ref.id
    commit = lineage.commit or ""
    return await asyncio.to_thread(inputs.was_moved_from, commit, earlier.folder)


def own_inventory(inventory_id: str, namespace: str) -> InventoryRef:
    return InventoryRef(inventory_id, namespace, f"gitops-tui-{slug_of(inventory_id)}")


async def inventories_with_id(client: Client, namespace: str, inventory_id: str) -> list[Json]:
    labels = f"{ID_LABEL}={inventory_id}"
    return await client.list(CONFIG_MAPS, namespace, labels=labels, metadata_only=True)


def _from_template(inputs: Inputs, namespace: str) -> InventoryRef | None:
    templates = [each for each in inputs.build.manifests if is_inventory_template(each.body)]
    if not templates:
        return None
    last = templates[-1]
    key, inventory_id = ObjectKey.of(last.body), labels_of(last.body)[ID_LABEL]
    if len(templates) > 1:
        fault = f"a second inventory template; the first is at {templates[0].origin}"
    elif key.group_kind != CONFIG_MAP:
        fault = f"an inventory template must be a ConfigMap, not a {key.kind}"
    elif inputs.config.inventory_id not in (None, inventory_id):
        fault = f'the inventory template has id "{inventory_id}", but inventory_id differs'
    else:
        return InventoryRef(inventory_id, key.namespace or namespace, key.name)
    raise InputError([Problem(fault, last.origin.file, last.origin.line)])
