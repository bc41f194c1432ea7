"""Replies that keep coming: watches and logs."""

from __future__ import annotations

import asyncio
import random
from collections.abc import AsyncGenerator, AsyncIterator, Callable

import aiohttp

from core.cluster.client import METADATA_ONLY, Client, selectors
from core.cluster.errors import ApiError, LoginError, Unreachable
from core.cluster.pod_secrets import redactor_with, secrets_of
from core.model import fast_json
from core.model.keys import Json, dig
from core.model.resources import PODS, Resource
from core.secrets.outside_text import shown

_LONGEST_LOG_LINE = 1 << 20


class Expired(Exception):
    """The server no longer has the history since that version: list again."""


async def watch(
    client: Client,
    resource: Resource,
    namespace: str,
    since: str,
    *,
    labels: str = "",
    fields: str = "",
    metadata_only: bool = False,
    on_link: Callable[[bool], None] = lambda connected: None,
) -> AsyncGenerator[tuple[str, Json], None]:
    """Every change after `since`, across dropped connections. Raises Expired or a refusal."""
    headers = {"Accept": METADATA_ONLY.format("")} if metadata_only else None
    failures = 0
    while True:
        # The server ends each watch early, so that silence past that time means a dead link.
        seconds = max(2, round(client.transport.timeout * random.uniform(0.4, 0.6)))
        query = selectors(labels, fields) | {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": since,
            "timeoutSeconds": str(seconds),
        }
        try:
            path = resource.path(namespace)
            async with client.transport.open("GET", path, query, None, headers, seconds + 3) as it:
                on_link(True)
                async for line in _lines(it):
                    change, body = _parse_event(line)
                    failures = 0
                    since = body["metadata"]["resourceVersion"]
                    if change != "BOOKMARK":
                        client.complete(resource, body)
                        yield change, body
        except (Unreachable, LoginError, ApiError) as error:
            if isinstance(error, ApiError) and not error.passing:
                if error.status == 410:
                    raise Expired from None
                raise
            failures += 1
            on_link(False)
            await asyncio.sleep(error.retry_after if isinstance(error, ApiError) else 0)
        await asyncio.sleep(min(0.05 * 2 ** min(failures, 6), 2.0))


def _parse_event(line: bytes) -> tuple[str, Json]:
    try:
        event = fast_json.loads(line)
    except ValueError:
        raise Unreachable("a watch was cut short") from None
    if dig(event, "type") == "ERROR" or not dig(event, "object", "metadata", "resourceVersion"):
        raise Expired
    return event["type"], event["object"]


async def _lines(reply: aiohttp.ClientResponse, longest: int | None = None) -> AsyncIterator[bytes]:
    pending = b""
    async for chunk in reply.content.iter_any():
        *whole, pending = (pending + chunk).split(b"\n")
        for line in whole:
            yield line
        if longest and len(pending) > longest:
            yield pending
            pending = b""
    if pending:
        yield pending


async def log_lines(
    client: Client,
    namespace: str,
    pod: str,
    container: str,
    *,
    follow: bool,
    tail: int,
    previous: bool = False,
    timestamps: bool = False,
) -> AsyncIterator[str]:
    query = {"container": container, "follow": str(follow).lower(), "tailLines": str(tail)}
    query |= {"previous": str(previous).lower(), "timestamps": str(timestamps).lower()}
    path = f"{PODS.path(namespace, pod)}/log"
    try:
        live = await client.get(PODS, namespace, pod)
    except ApiError as error:
        if not error.lacks_rights:
            raise
        live = None
    redactor = await redactor_with(client, secrets_of(live) if live else ())
    silence = None if follow else client.transport.timeout
    async with client.transport.open("GET", path, query, None, {"Accept": "*/*"}, silence) as reply:
        async for line in _lines(reply, _LONGEST_LOG_LINE):
            yield shown(line.decode(errors="replace").rstrip("\r"), redactor)
