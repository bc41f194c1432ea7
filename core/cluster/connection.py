"""One open connection to one context."""

from __future__ import annotations

import hashlib

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.exec_plugin import LendTerminal
from core.cluster.kubeconfig import Target, material
from core.cluster.transport import Transport
from core.model.kinds import uid_of
from core.model.resources import NAMESPACES


def connect(
    target: Target, *, read_only: bool = False, lend_terminal: LendTerminal | None = None
) -> Client:
    """Sends nothing yet. Close it with `client.transport.close()`."""
    return Client(Transport(target, read_only=read_only, lend_terminal=lend_terminal))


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
