"""Port-forward and exec through the API server, over its WebSocket channel protocol.

Each message starts with its channel's number. No local port is opened, so other users of the
machine cannot borrow the tunnel.
"""

from __future__ import annotations

import asyncio
import contextlib
import socket
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.concurrency import stop
from core.jenkins.http import Failure, JenkinsError
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, dig
from core.model.resources import PODS

_PROTOCOL = "v4.channel.k8s.io"
_FORWARD_DATA, _FORWARD_ERROR = 0, 1
_EXEC_OUTPUT, _EXEC_STATUS = 1, 3
_LARGEST_OUTPUT = 1 << 16


def _pod_path(pod: Json, subresource: str) -> str:
    return f"{PODS.path(pod['metadata']['namespace'], pod['metadata']['name'])}/{subresource}"


def _no_route(what: str, error: ClusterError) -> JenkinsError:
    if isinstance(error, ApiError) and error.status == 403:
        # A WebSocket opens with a GET. From Kubernetes 1.35, it needs `create` as well.
        verbs = "it needs the verbs get and create"
        return JenkinsError(Failure.NO_ROUTE, f"no rights to {what}: {verbs}")
    return JenkinsError(Failure.NO_ROUTE, f"cannot {what}: {error}")


class PortForward(aiohttp.BaseConnector):
    """Every connection that a session makes is a port-forward to one port of one pod."""

    def __init__(self, client: Client, pod: Json, port: int) -> None:
        super().__init__()
        self._client, self._pod, self._port = client, pod, port
        self._open = contextlib.AsyncExitStack()
        # What the kubelet said when it could not reach the port.
        self.complaint = ""

    async def finish(self) -> None:
        await self._open.aclose()

    async def _create_connection(self, req: Any, traces: Any, timeout: Any) -> ResponseHandler:
        path, query = _pod_path(self._pod, "portforward"), [("ports", str(self._port))]
        try:
            channel = await self._open.enter_async_context(
                self._client.transport.websocket(path, query, _PROTOCOL)
            )
        except ClusterError as error:
            raise _no_route("port-forward to the pod (pods/portforward)", error) from None
        near, far = socket.socketpair()
        self._open.callback(near.close)
        reader, writer = await asyncio.open_connection(sock=far)
        self._open.callback(writer.close)
        pumps = [
            asyncio.create_task(_send(reader, channel)),
            asyncio.create_task(self._receive(channel, writer)),
        ]
        self._open.push_async_callback(stop, pumps)
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(lambda: ResponseHandler(loop), sock=near))[1]

    async def _receive(
        self, channel: aiohttp.ClientWebSocketResponse[Any], writer: asyncio.StreamWriter
    ) -> None:
        # Each channel opens with the port's number, in two bytes.
        to_skip = {_FORWARD_DATA: 2, _FORWARD_ERROR: 2}
        with contextlib.closing(writer):
            async for message in channel:
                if message.type is not aiohttp.WSMsgType.BINARY or not message.data:
                    continue
                number, data = message.data[0], message.data[1:]
                skip = to_skip.get(number, 0)
                to_skip[number], data = max(0, skip - len(data)), data[skip:]
                if number == _FORWARD_DATA:
                    writer.write(data)
                    await writer.drain()
                elif data:
                    self.complaint = data.decode(errors="replace")
                    return


async def _send(
    reader: asyncio.StreamReader, channel: aiohttp.ClientWebSocketResponse[Any]
) -> None:
    while data := await reader.read(1 << 15):
        await channel.send_bytes(bytes([_FORWARD_DATA]) + data)


async def read_file(client: Client, pod: Json, container: str, path: str, seconds: float) -> bytes:
    """Runs `cat` in the container."""
    query = [("container", container), ("command", "cat"), ("command", path), ("stdout", "true")]
    what = "exec into the pod (pods/exec)"
    streams = {_EXEC_OUTPUT: b"", _EXEC_STATUS: b""}
    try:
        async with (
            asyncio.timeout(seconds),
            client.transport.websocket(_pod_path(pod, "exec"), query, _PROTOCOL) as channel,
        ):
            async for message in channel:
                if message.type is aiohttp.WSMsgType.BINARY and message.data:
                    number = message.data[0]
                    streams[number] = (streams.get(number, b"") + message.data[1:])[
                        :_LARGEST_OUTPUT
                    ]
        status = fast_json.loads(streams[_EXEC_STATUS])
    except ClusterError as error:
        raise _no_route(what, error) from None
    except (OSError, aiohttp.ClientError, ValueError):
        raise JenkinsError(Failure.NO_ROUTE, f"cannot {what}: it did not finish") from None
    if dig(status, "status") != "Success":
        raise JenkinsError(Failure.NO_ROUTE, f"cannot read {path} in the pod")
    return streams[_EXEC_OUTPUT]
