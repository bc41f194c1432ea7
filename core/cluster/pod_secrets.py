"""The Secrets that a pod is given. It may print them, whichever project they belong to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.model.keys import Json, dig
from core.model.resources import SECRETS
from core.secrets.fields import secret_values
from core.secrets.redactor import Redactor

Place = tuple[str, str]  # a namespace and a name


def secrets_of(pod: Json) -> frozenset[Place]:
    return frozenset((pod["metadata"]["namespace"], name) for name in _named(pod.get("spec")))


def has_last_words(pod: Json) -> bool:
    """Whether its status quotes a container: a termination message, or the end of its log."""
    return any(
        dig(container, state, "terminated", "message")
        for field in ("initContainerStatuses", "containerStatuses")
        for container in dig(pod, "status", field) or ()
        for state in ("state", "lastState")
    )


async def redactor_with(client: Client, secrets: Iterable[Place]) -> Redactor:
    """The connection's, extended by those of the Secrets that the user may read."""

    async def read(place: Place) -> list[str]:
        # `Client.get` would teach the connection itself, and hide a user's name in every message.
        try:
            return list(secret_values(await client.transport.request("GET", SECRETS.path(*place))))
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            return []

    found = await for_each(secrets, read)
    return client.transport.redactor.extended(value for values in found for value in values)


async def redactor_for_namespaces(client: Client, objects: list[Json]) -> Redactor:
    """Knows the Secrets that the objects name, and all beside them that the user may list."""

    async def read(namespace: str) -> list[str]:
        query = {"fieldSelector": "type!=helm.sh/release.v1"}
        try:
            listed = await client.transport.request("GET", SECRETS.path(namespace), query=query)
        except ApiError as error:
            if error.status != 403:
                raise
            return []
        secrets = (item | {"kind": "Secret"} for item in listed.get("items") or ())
        return [value for secret in secrets for value in secret_values(secret)]

    placed = [each for each in objects if each["metadata"].get("namespace")]
    named = await redactor_with(client, {place for each in placed for place in secrets_of(each)})
    found = await for_each({each["metadata"]["namespace"] for each in placed}, read)
    return named.extended(value for values in found for value in values)


def _named(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for field in ("secret", "secretRef", "secretKeyRef"):
            if name := dig(value, field, "secretName") or dig(value, field, "name"):
                yield name
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _named(item)
