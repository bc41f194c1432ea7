"""Lists one project's objects of a kind, from a list of all projects' where there are many."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator

from core.cluster.client import Client
from core.cluster.compaction import share_field_sets
from core.cluster.errors import ApiError
from core.concurrency import stop
from core.model.keys import Json, labels_of
from core.model.resources import Resource
from core.shared_reads import SharedReads

# "In sync" is said on the strength of such a list, so it is not believed for long.
_BELIEVED_SECONDS = 3.0

_ByValue = tuple[Json, dict[str, list[Json]]]


class LabelledLists:
    def __init__(self, client: Client, label: tuple[str, str], shared: SharedReads) -> None:
        self._shared = shared
        self._client = client
        self._label = label
        self._begun: dict[tuple[Resource, str], asyncio.Task[list[Json]]] = {}

    def begin(self, resource: Resource, namespace: str) -> None:
        """Ahead of need. The list serves once."""

        async def whole() -> list[Json]:
            return [page async for page in self._fresh_pages(resource, namespace)]

        self._begun[resource, namespace] = asyncio.create_task(whole())

    async def drop_begun(self) -> None:
        begun, self._begun = self._begun, {}
        await stop(begun.values())

    async def pages(self, resource: Resource, namespace: str) -> AsyncIterator[Json]:
        if begun := self._begun.pop((resource, namespace), None):
            for page in await begun:
                yield page
        else:
            async for page in self._fresh_pages(resource, namespace):
                yield page

    async def _fresh_pages(self, resource: Resource, namespace: str) -> AsyncIterator[Json]:
        client, (name, value) = self._client, self._label
        if client.transport.target.context in self._shared.crowded and (
            listed := await self._shared.request(
                ("list", client, resource, name),
                lambda: _everybodys(client, resource, name),
                _BELIEVED_SECONDS,
            )
        ):
            metadata, by_value = listed
            own = by_value.get(value, ())
            items = [each for each in own if namespace in ("", each["metadata"].get("namespace"))]
            yield _compact({"metadata": metadata, "items": items})
            return
        async for page in client.pages(resource, namespace, labels=f"{name}={value}"):
            yield _compact(page)


def _compact(page: Json) -> Json:
    for item in page["items"]:
        share_field_sets(item)
    return page


async def _everybodys(client: Client, resource: Resource, label: str) -> _ByValue | None:
    """None if the user may not list the whole cluster, say."""
    by_value: dict[str, list[Json]] = defaultdict(list)
    try:
        async for page in client.pages(resource, labels=label):
            for item in page["items"]:
                by_value[labels_of(item)[label]].append(item)
    except ApiError:
        return None
    return page["metadata"], by_value
