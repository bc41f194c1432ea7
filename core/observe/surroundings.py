"""Reads what changed workloads depend on. A read that fails or is slow is left out."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Mapping
from contextlib import suppress

from core.cluster.client import Client, for_each
from core.cluster.values import Discovery
from core.concurrency import together
from core.model.errors import ClusterError
from core.model.keys import ObjectKey, labels_of, map_at, maps_at
from core.model.pod_specs import amounts_in
from core.model.resources import PODS, STORAGE_CLASSES, Resource
from core.observe.values import Lookups, Node, PodQuery, Storage, Surroundings
from core.plan.will_fail.outlook import keys_in
from core.plan.will_fail.storage import storage_in
from core.shared_reads import SharedReads

_PATIENCE_SECONDS = 5.0
_NODES = Resource("", "v1", "Node", "nodes", namespaced=False)
_VOLUMES = Resource("", "v1", "PersistentVolume", "persistentvolumes", namespaced=False)


async def read_surroundings(
    client: Client, discovery: Discovery, lookups: Lookups, shared: SharedReads
) -> Surroundings:
    objects: dict[ObjectKey, frozenset[str] | None] = {}
    pods: dict[PodQuery, tuple[Mapping[str, str], ...]] = {}
    nodes: list[Node] = []
    storage: list[Storage] = []

    async def read_object(key: ObjectKey) -> None:
        if resource := discovery.find(*key.group_kind):
            found = await client.get(resource, key.namespace, key.name)
            objects[key] = None if found is None else keys_in(found)

    async def read_pods(query: PodQuery) -> None:
        found = await client.list(PODS, query.namespace, labels=query.selector, metadata_only=True)
        pods[query] = tuple(map(labels_of, found))

    async def read_nodes() -> None:
        if lookups.nodes:
            nodes.extend(await shared.request(("nodes", client), lambda: _nodes(client)))

    async def read_storage() -> None:
        if lookups.storage:
            storage.append(await shared.request(("storage", client), lambda: _storage(client)))

    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await together(
                for_each(lookups.objects, lambda key: _if_possible(read_object(key))),
                for_each(lookups.pods, lambda query: _if_possible(read_pods(query))),
                for_each((read_nodes, read_storage), lambda read: _if_possible(read())),
            )
    return Surroundings(objects, pods, tuple(nodes), next(iter(storage), None))


async def _if_possible(read: Awaitable[None]) -> None:
    with suppress(ClusterError):
        await read


async def _nodes(client: Client) -> list[Node]:
    return [
        Node(
            node["metadata"]["name"],
            labels_of(node),
            tuple(maps_at(node, "spec", "taints")),
            amounts_in(map_at(node, "status", "allocatable")),
        )
        async for page in client.pages(_NODES)
        for node in page["items"]
    ]


async def _storage(client: Client) -> Storage:
    classes, volumes = await together(client.list(STORAGE_CLASSES), client.list(_VOLUMES))
    return storage_in([*classes, *volumes])
