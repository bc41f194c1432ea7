"""Reaches into a controller's pod through the API server: its HTTP port, and a file.

No local port is opened, so other users of the machine cannot borrow the tunnel.
"""

from __future__ import annotations

import asyncio
import contextlib
import socket
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from core.cluster.client import Client
from core.cluster.pod_streams import STATUS, STDOUT, channels, relay
from core.concurrency import stop
from core.jenkins.http import Failure, JenkinsError
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, dig
from core.model.resources import PODS

_LARGEST_OUTPUT = 1 << 16


class PortForward(aiohttp.BaseConnector):
    """Every connection that a session makes is a port-forward to one port of one pod."""

    def __init__(self, client: Client, pod: Json, port: int) -> None:
        super().__init__()
        self._client, self._pod, self._port = client, _key_of(pod), port
        self._open = contextlib.AsyncExitStack()
        # What the kubelet said when it could not reach the port.
        self.complaint = ""

    async def finish(self) -> None:
        await self._open.aclose()

    async def _create_connection(self, req: Any, traces: Any, timeout: Any) -> ResponseHandler:
        opening = channels(self._client, self._pod, "portforward", [("ports", str(self._port))])
        try:
            send, messages = await self._open.enter_async_context(opening)
        except ClusterError as error:
            raise JenkinsError(
                Failure.NO_ROUTE, f"cannot port-forward to the pod: {error}"
            ) from None
        near, far = socket.socketpair()
        self._open.callback(near.close)
        reader, writer = await asyncio.open_connection(sock=far)
        self._open.callback(writer.close)

        async def forward() -> None:
            with contextlib.closing(writer):
                try:
                    await relay(self._client, send, messages, reader, writer)
                except ClusterError as error:
                    self.complaint = str(error)

        self._open.push_async_callback(stop, [asyncio.create_task(forward())])
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(lambda: ResponseHandler(loop), sock=near))[1]


async def read_file(client: Client, pod: Json, container: str, path: str, seconds: float) -> bytes:
    """Runs `cat` in the container."""
    query = [("container", container), ("command", "cat"), ("command", path), ("stdout", "true")]
    received = {STDOUT: b"", STATUS: b""}
    try:
        async with (
            asyncio.timeout(seconds),
            channels(client, _key_of(pod), "exec", query) as (_, messages),
        ):
            async for channel, data in messages:
                received[channel] = (received.get(channel, b"") + data)[:_LARGEST_OUTPUT]
        status = fast_json.loads(received[STATUS])
    except (ClusterError, OSError, ValueError) as error:
        why = error if isinstance(error, ClusterError) else "it did not finish"
        raise JenkinsError(Failure.NO_ROUTE, f"cannot exec into the pod: {why}") from None
    if dig(status, "status") != "Success":
        raise JenkinsError(Failure.NO_ROUTE, f"cannot read {path} in the pod")
    return received[STDOUT]


def _key_of(pod: Json) -> ObjectKey:
    return PODS.key(pod["metadata"]["namespace"], pod["metadata"]["name"])
