"""The log of a Pod, or of a Job's pods one after another."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable

from core.cluster.client import Client
from core.cluster.streams import log_lines
from core.health.reader import pods_of
from core.model.keys import Json, dig
from core.model.kinds import container_states, uid_of
from core.model.resources import JOBS, PODS
from core.plan.desired.references import has_finished

_FIRST_LINES = 200


async def follow_logs(
    client: Client, owner: Json, is_over: Callable[[], bool] = lambda: False
) -> AsyncIterator[str]:
    """Ends once the owner has ended or `is_over` holds, and every container has been read."""
    read: set[tuple[str, str, int]] = set()
    pause = 0.1
    while True:
        over = is_over() or await _has_ended(client, owner)
        for pod in await current_pods(client, owner):
            metadata = pod["metadata"]
            for container in container_states(pod):
                attempt = (metadata["uid"], container["name"], container.get("restartCount", 0))
                if attempt not in read and not dig(container, "state", "waiting"):
                    read.add(attempt)
                    async for line in log_lines(
                        client,
                        metadata["namespace"],
                        metadata["name"],
                        container["name"],
                        follow=not over,
                        tail=_FIRST_LINES,
                    ):
                        yield line
        if over:
            return
        if not is_over():
            await asyncio.sleep(pause := min(pause * 1.5, 2.0))


async def _has_ended(client: Client, owner: Json) -> bool:
    metadata = owner["metadata"]
    resource = PODS if owner["kind"] == "Pod" else JOBS
    live = await client.get(resource, metadata["namespace"], metadata["name"])
    return live is None or uid_of(live) != metadata["uid"] or has_finished(live)


async def current_pods(client: Client, owner: Json) -> list[Json]:
    if owner["kind"] != "Pod":
        return await pods_of(client, owner)
    pod = await client.get(PODS, owner["metadata"]["namespace"], owner["metadata"]["name"])
    return [pod] if pod else []
