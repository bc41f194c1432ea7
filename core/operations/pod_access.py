"""A shell in a pod, and a port-forward to one. Either can change things, so each is approved."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Protocol

from core.cluster.pod_streams import RESIZE, STDIN, Messages, forward_connection, run_in_terminal
from core.concurrency import stop
from core.model.errors import GitopsError, Refused
from core.model.keys import ObjectKey
from core.operations.local_peer import can_tell_peers, is_own
from core.operations.operation import Approval, Operation, Run
from core.operations.project import Project
from core.plan.values import RecordChange
from core.sync.run_options import RunOptions

_SHELL = ("sh", "-c", "command -v bash >/dev/null && exec bash; exec sh")
_LOOPBACK = "127.0.0.1"


class Terminal(Protocol):
    def input(self) -> AsyncIterator[bytes | tuple[int, int]]:
        """What is typed, and the columns and rows whenever they change."""

    async def write(self, data: bytes) -> None: ...


class _PodAccess(Operation[RecordChange]):
    deploys = False

    def __init__(self, project: Project, title: str, *impact: str) -> None:
        if project.view.read_only:
            raise Refused(f"read-only: {project.view.read_only}")
        super().__init__(project, RecordChange(project.context, title, impact))


class Shell(_PodAccess):
    def __init__(self, project: Project, pod: ObjectKey, container: str, terminal: Terminal):
        title = f"Open a shell in {pod}, container {container}"
        super().__init__(project, title, "what you do there is not recorded, and nothing is masked")
        self._pod, self._container, self._terminal = pod, container, terminal

    async def _typed(self) -> Messages:
        async for each in self._terminal.input():
            if isinstance(each, bytes):
                yield STDIN, each
            else:
                yield RESIZE, json.dumps({"Width": each[0], "Height": each[1]}).encode()

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        client, show = self.project.reader.client, self._terminal.write
        await run.unless_stopped(
            run_in_terminal(client, self._pod, self._container, _SHELL, self._typed(), show)
        )
        return f"the shell in {self._pod.name} has ended"


class PortForward(_PodAccess):
    """Its run lasts until it is aborted. It lends our rights to no other user of the machine."""

    def __init__(self, project: Project, pod: ObjectKey, port: int, local: int | None) -> None:
        """Without `local`, it is the same number if that is free, and else any."""
        if not can_tell_peers():
            raise Refused("a port-forward needs Linux, to keep out the machine's other users")
        title = f"Forward {_LOOPBACK}:{local or port} to port {port} of {pod}"
        super().__init__(project, title, "only your own programs can connect to it")
        self.pod, self.port = pod, port
        self.address: asyncio.Future[str] = asyncio.Future()  # once it listens
        self.complaint = ""  # about the latest connection
        self._local = local
        self._connections: set[asyncio.Task[None]] = set()

    async def _listen(self) -> asyncio.Server:
        try:
            return await asyncio.start_server(self._accept, _LOOPBACK, self._local or self.port)
        except OSError as error:
            if self._local:
                raise GitopsError(
                    f"cannot listen on port {self._local}: {error.strerror}"
                ) from None
        return await asyncio.start_server(self._accept, _LOOPBACK, 0)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.complaint = ""
        with contextlib.closing(writer):
            peer, listener = map(writer.get_extra_info, ("peername", "sockname"))
            if not (peer and await asyncio.to_thread(is_own, peer, listener)):
                self.complaint = "refused a connection that was not yours"
                return
            try:
                client = self.project.reader.client
                await forward_connection(client, self.pod, self.port, reader, writer)
            except GitopsError as error:
                self.complaint = str(error)

    async def _perform(self, run: Run, approval: Approval, options: RunOptions) -> str:
        server = await self._listen()
        self.address.set_result(f"{_LOOPBACK}:{server.sockets[0].getsockname()[1]}")
        try:
            return await run.unless_stopped(asyncio.Future[str]())
        finally:
            server.close()
            await stop(list(self._connections))
