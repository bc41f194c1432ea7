"""A Lease for each replica of a watcher, by which they know of each other."""

from __future__ import annotations

import secrets
import time
from contextlib import suppress

from core.cluster.client import Client
from core.model.errors import ClusterError
from core.model.keys import Json, annotations_of, dig
from core.model.kinds import version_of
from core.model.resources import LEASES
from core.model.times import format_time, parse_time
from core.records.actor import this_process
from core.records.inventory_ref import FORMAT, FORMAT_VERSION
from core.records.run_record import LEASE_SECONDS

_GROUP = "gitops-tui/watcher"
_PROJECTS = "gitops-tui/projects"
_PATIENCE_SECONDS = 3.0
# Replicas read a new config at different moments.
_MAY_DIFFER_SECONDS = 120.0
_TIDIED_AFTER_SECONDS = 600.0


class Replicas:
    """Those of one group in one cluster."""

    def __init__(self, client: Client, namespace: str, group: str) -> None:
        self.own = f"gitops-tui-watcher-{secrets.token_hex(6)}"
        self._client, self._namespace, self._group = client, namespace, group
        self._agreed: dict[str, float | None] = {}  # when each last had the same projects

    async def renew(self, projects: str) -> frozenset[str]:
        """The live ones that watch the same `projects`, which is a hash. This one is among them."""
        client, now = self._client.hurried(_PATIENCE_SECONDS), time.monotonic()
        server_time = client.transport.server_time()
        listing = client.list(LEASES, self._namespace, labels=f"{_GROUP}={self._group}")
        leases = {each["metadata"]["name"]: each for each in await listing}
        lease = self._lease(projects, leases.pop(self.own, None))
        await (client.update if version_of(lease) else client.create)(LEASES, lease)
        self._agreed = {
            name: now if annotations_of(each).get(_PROJECTS) == projects else self._agreed.get(name)
            for name, each in leases.items()
        }
        alive = {self.own}
        for name, each in leases.items():
            silence = server_time - (parse_time(dig(each, "spec", "renewTime")) or 0.0)
            agreed = self._agreed[name]
            if silence > _TIDIED_AFTER_SECONDS:
                await self._delete(each)
            elif silence < LEASE_SECONDS and agreed and now < agreed + _MAY_DIFFER_SECONDS:
                alive.add(name)
        return frozenset(alive)

    async def leave(self) -> None:
        """So that the others need not wait for its Lease to expire."""
        with suppress(ClusterError):
            client = self._client.hurried(_PATIENCE_SECONDS)
            if lease := await client.get(LEASES, self._namespace, self.own):
                await self._delete(lease)

    async def _delete(self, lease: Json) -> None:
        with suppress(ClusterError):
            await self._client.delete(LEASES, lease, "background")

    def _lease(self, projects: str, live: Json | None) -> Json:
        metadata = {
            "name": self.own,
            "namespace": self._namespace,
            "labels": {_GROUP: self._group},
            "annotations": {FORMAT: str(FORMAT_VERSION), _PROJECTS: projects},
        } | ({"resourceVersion": version_of(live)} if live else {})
        spec = {
            "holderIdentity": this_process(),
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": format_time(self._client.transport.server_time(), micro=True),
        }
        head = {"apiVersion": LEASES.api_version, "kind": LEASES.kind}
        return head | {"metadata": metadata, "spec": spec}
