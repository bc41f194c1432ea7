"""The proxy through which the API server makes every connection. It resolves no name.

The kubelet and the stand-in listen on sockets in the private folder, which is what keeps other
users of the machine away from them.
"""

from __future__ import annotations

import asyncio
import contextlib
import ssl
from pathlib import Path

from core.sandbox.certificates import Authority
from core.sandbox.simulator import spdy
from core.sandbox.simulator.node import KUBELET_ADDRESS

KUBELET_SOCKET = "kubelet.sock"
STAND_IN_SOCKET = "stand-in.sock"

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)


class Egress:
    def __init__(self, folder: Path, reach_loopback: bool) -> None:
        self._folder = folder
        self._reach_loopback = reach_loopback
        self._authority = Authority.load(folder)
        self._contexts: dict[str, ssl.SSLContext] = {}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(*_BROKEN):
            target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            host, _, port = target.rpartition(":")
            address = host.strip("[]"), int(port)
            if address != KUBELET_ADDRESS and self._reach_loopback and _is_local(address[0]):
                far = await asyncio.open_connection("127.0.0.1", address[1])
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                return await _splice((reader, writer), far)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(self._context(address[0]))
            head = await reader.readuntil(b"\r\n\r\n")
            if address == KUBELET_ADDRESS and spdy.is_port_forward(head):
                return await spdy.PortForward(head, writer).serve(reader)
            socket = KUBELET_SOCKET if address == KUBELET_ADDRESS else STAND_IN_SOCKET
            far = await asyncio.open_unix_connection(socket)
            far[1].write(head)
            await _splice((reader, writer), far)
        return None

    def _context(self, host: str) -> ssl.SSLContext:
        if host not in self._contexts:
            pem = self._folder / "stand-in.pem"
            pem.write_bytes(self._authority.server_pem(host))
            context = self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            context.sni_callback = self._choose_certificate
        return self._contexts[host]

    def _choose_certificate(
        self, connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, _: object
    ) -> None:
        if name:  # a Service is dialled by its address and verified by its name
            connection.context = self._context(name)


def _is_local(host: str) -> bool:
    return host in ("127.0.0.1", "localhost")


async def _splice(near: Stream, far: Stream) -> None:
    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()

    await asyncio.gather(pump(near[0], far[1]), pump(far[0], near[1]))
