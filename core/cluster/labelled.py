"""Lists one project's objects of a kind, from a list of all projects' where there are many."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import AsyncIterator

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.keys import Json, labels_of
from core.model.resources import Resource
from core.model.shared_reads import is_crowded, shared_request

# Its age does no harm: a watch goes on from its version, and each write names what it replaces.
_BELIEVED_SECONDS = 30.0

_ByValue = tuple[Json, dict[str, list[Json]]]


async def labelled_pages(
    client: Client, resource: Resource, namespace: str, label: tuple[str, str]
) -> AsyncIterator[Json]:
    name, value = label
    if is_crowded(client.transport.target.context) and (
        listed := await shared_request(
            ("list", client, resource, name),
            lambda: _everybodys(client, resource, name),
            _BELIEVED_SECONDS,
        )
    ):
        metadata, by_value = listed
        own = by_value.get(value, ())
        items = [each for each in own if namespace in ("", each["metadata"].get("namespace"))]
        yield {"metadata": metadata, "items": items}
        return
    async for page in client.pages(resource, namespace, labels=f"{name}={value}"):
        yield page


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
