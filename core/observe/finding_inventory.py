"""Finds where a project's inventory lives."""

from __future__ import annotations

from core.cluster.client import Client
from core.model.errors import ClusterError, InputError, Problem
from core.model.keys import Json, ObjectKey, labels_of
from core.model.kinds import CONFIG_MAP
from core.model.resources import CONFIG_MAPS
from core.plan.desired.inputs import Inputs
from core.records.inventory import ID_LABEL, is_inventory_template
from core.records.inventory_ref import InventoryRef, slug_of


async def find_inventory(client: Client, inputs: Inputs) -> InventoryRef:
    namespace = inputs.config.inventory_namespace or inputs.namespace
    if from_template := _from_template(inputs, namespace):
        return from_template
    inventory_id = inputs.config.inventory_id or inputs.identity.id
    if inputs.config.inventory_id:
        found = await inventories_with_id(client, namespace, inventory_id)
        if len(found) > 1:
            raise ClusterError(f'several inventories in {namespace} have the id "{inventory_id}"')
        if found:
            return InventoryRef(inventory_id, namespace, found[0]["metadata"]["name"])
        return _own_inventory(inventory_id, namespace)
    # The project may have been synced from another address of its repository.
    ids = dict.fromkeys([inventory_id, *dict(inputs.identity.other_origins).values()])
    inventory_refs = [_own_inventory(each, namespace) for each in ids]
    for inventory_ref in inventory_refs if len(inventory_refs) > 1 else ():
        if await client.get(CONFIG_MAPS, namespace, inventory_ref.inventory_key.name):
            return inventory_ref
    return inventory_refs[0]


def _own_inventory(inventory_id: str, namespace: str) -> InventoryRef:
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
