"""One open connection to one context."""

from __future__ import annotations

import hashlib
from typing import NoReturn

from core.cluster.client import Client
from core.cluster.discovery import discover
from core.cluster.errors import ApiError
from core.cluster.exec_plugin import LendTerminal
from core.cluster.kubeconfig import Target, material
from core.cluster.transport import Transport
from core.cluster.values import Discovery
from core.concurrency import together
from core.model.errors import ClusterError
from core.model.kinds import uid_of
from core.model.resources import NAMESPACES
from core.shared_reads import SharedReads


def connect(
    target: Target, *, read_only: bool = False, lend_terminal: LendTerminal | None = None
) -> Client:
    """Sends nothing yet. Close it with `client.transport.close()`."""
    return Client(Transport(target, read_only=read_only, lend_terminal=lend_terminal))


def unconnected(reason: ClusterError) -> Client:
    """For work that can partly do without a cluster: each request fails with `reason`."""
    return Client(_NoTransport(reason))


class _NoTransport(Transport):
    def __init__(self, reason: ClusterError) -> None:
        super().__init__(Target("", "", None, {}, {}))
        self._reason = reason

    def _checked_url(self, *_: object) -> NoReturn:
        raise self._reason.with_traceback(None)


async def cluster_identity(client: Client) -> str:
    """Tells clusters apart whatever tunnel or address leads to them."""
    try:
        if uid := uid_of(await client.get(NAMESPACES, "", "kube-system")):
            return uid
    except ApiError as error:
        if error.status != 403:
            raise
    target = client.transport.target
    authority = material(target.cluster, "certificate-authority")
    return hashlib.sha256(authority or target.server.encode()).hexdigest()


async def identity_and_kinds(client: Client, shared: SharedReads) -> tuple[str, Discovery]:
    async def read() -> tuple[str, Discovery]:
        identity, discovery = await together(cluster_identity(client), discover(client.transport))
        return identity, discovery

    return await shared.request(("kinds", client), read)
