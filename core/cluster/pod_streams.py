"""A shell in a container, and a port of a pod, over the API server's WebSocket channels.

Each message starts with its channel's number. The kubernetes library speaks this too, but it
sends no header except the token: a kubeconfig's impersonation would be dropped in silence.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.concurrency import first_of, stop
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import ObjectKey, dig
from core.model.resources import PODS
from core.secrets.outside_text import shown

Send = Callable[[int, bytes], Awaitable[None]]
Messages = AsyncIterator[tuple[int, bytes]]

STDIN, STDOUT, STATUS, RESIZE = 0, 1, 3, 4
_PORT_DATA = 0
_PORT_NUMBER_BYTES = 2  # each channel of a port opens with its number
_PROTOCOL = "v4.channel.k8s.io"
_LAST_REPLY_SECONDS = 5.0


@contextlib.asynccontextmanager
async def channels(
    client: Client, pod: ObjectKey, subresource: str, query: list[tuple[str, str]]
) -> AsyncIterator[tuple[Send, Messages]]:
    path = f"{PODS.path(pod.namespace, pod.name)}/{subresource}"
    try:
        async with client.transport.websocket(path, query, _PROTOCOL) as socket:

            async def send(channel: int, data: bytes) -> None:
                await socket.send_bytes(bytes([channel]) + data)

            async def messages() -> Messages:
                async for message in socket:
                    if message.type is aiohttp.WSMsgType.BINARY and message.data:
                        yield message.data[0], message.data[1:]

            yield send, messages()
    except ApiError as error:
        if error.status == 403:  # a refused handshake has no body that says why
            # A WebSocket opens with a GET. From Kubernetes 1.35, it needs `create` as well.
            verbs = f"the verbs get and create on pods/{subresource}"
            raise ClusterError(f"no rights; it needs {verbs}") from None
        raise
    except (aiohttp.ClientError, ConnectionError):
        raise ClusterError(f"the connection to {pod} was lost") from None


async def run_in_terminal(
    client: Client,
    pod: ObjectKey,
    container: str,
    command: tuple[str, ...],
    typed: Messages,
    show: Callable[[bytes], Awaitable[None]],
) -> None:
    """`typed` gives input and sizes, each with its channel. Raises unless the command started."""
    query = [("container", container), *(("command", word) for word in command)]
    query += [(flag, "true") for flag in ("stdin", "stdout", "tty")]
    status = b""
    async with channels(client, pod, "exec", query) as (send, messages):

        async def forward() -> None:
            async for channel, data in typed:
                await send(channel, data)

        forwarding = asyncio.create_task(forward())
        try:
            async for channel, data in messages:
                if channel == STATUS:
                    status += data
                elif data:
                    await show(data)
        finally:
            await stop([forwarding])
    try:
        ending = fast_json.loads(status)
    except ValueError:
        raise ClusterError(f"the connection to {pod} was lost") from None
    if dig(ending, "status") != "Success" and dig(ending, "reason") != "NonZeroExitCode":
        raise ClusterError(shown(str(dig(ending, "message")), client.transport.redactor))


async def forward_connection(
    client: Client,
    pod: ObjectKey,
    port: int,
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """Until the pod closes it. Raises what the kubelet says if it cannot reach the port."""
    async with channels(client, pod, "portforward", [("ports", str(port))]) as (send, messages):
        await relay(client, send, messages, reader, writer)


async def relay(
    client: Client,
    send: Send,
    messages: Messages,
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """Between a connection and the channels of a port-forward."""

    async def upward() -> None:
        while data := await reader.read(1 << 15):
            await send(_PORT_DATA, data)
        # The protocol cannot close one direction alone, so a reply has a moment to come.
        await asyncio.sleep(_LAST_REPLY_SECONDS)

    async def downward() -> None:
        opened: set[int] = set()
        async for channel, data in messages:
            data = data if channel in opened else data[_PORT_NUMBER_BYTES:]
            opened.add(channel)
            if channel == _PORT_DATA:
                writer.write(data)
                await writer.drain()
            elif data:
                raise ClusterError(shown(data.decode(errors="replace"), client.transport.redactor))

    await first_of(upward(), downward())
