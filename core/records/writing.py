"""Reads our own records in the cluster, and writes them by compare-and-swap."""

from __future__ import annotations

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.resources import CONFIG_MAPS, Resource


class Overtaken(ClusterError):
    """Somebody else wrote the record since it was read."""


async def read_record(client: Client, key: ObjectKey) -> Json | None:
    return await client.get(CONFIG_MAPS, key.namespace, key.name)


async def write_record(client: Client, resource: Resource, body: Json, before: Json | None) -> Json:
    """Replaces `before` by `body`, unless its content changed since."""
    key = ObjectKey.of(body)
    for _ in range(4):
        try:
            return await (client.update if before else client.create)(resource, body)
        except ApiError as error:
            if error.status != 409 and not (before and error.status == 404):
                raise
        now = await client.get(resource, key.namespace, key.name)
        if now is None:
            break
        if _holds(now, body):
            return now  # our own write, whose reply was lost
        if before is None or not _holds(now, before):
            break
        # Somebody has only added an annotation, such as the request to abort, and that stays.
        added = dict(annotations_of(now).items() - annotations_of(before).items())
        version, marks = now["metadata"]["resourceVersion"], annotations_of(body) | added
        metadata = body["metadata"] | {"resourceVersion": version, "annotations": marks}
        body = body | {"metadata": metadata}
    raise Overtaken(f"{key} was changed by someone else during this run")


def _holds(live: Json, body: Json) -> bool:
    fields = ("data", "binaryData", "spec")
    return annotations_of(body).items() <= annotations_of(live).items() and all(
        (live.get(field) or None) == (body.get(field) or None) for field in fields
    )
