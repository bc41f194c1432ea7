"""A Lease that keeps two runs of one project apart."""

from __future__ import annotations

import asyncio
import contextlib
import os
import secrets
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from core.cluster.client import Client
from core.concurrency import stop
from core.model.errors import Aborted, ClusterError, GitopsError, Refused
from core.model.keys import Json, annotations_of, dig
from core.model.resources import LEASES
from core.model.text import one_line
from core.model.times import format_time, parse_time
from core.records.actor import this_process
from core.records.inventory_ref import InventoryRef, require_readable_format
from core.records.run_record import LEASE_SECONDS
from core.records.writing import Overtaken, write_record

HEARTBEAT_SECONDS = 2.0
# Writes stop well before anybody else may think the lock is free.
_TRUSTED_SECONDS = 10.0
_ABORT_SECONDS = 12.0  # a holder hears of it with its next heartbeat, and then writes its history
_TOKEN = "gitops-tui/holder-token"
_PROCESS = "gitops-tui/holder-process"


_ABORT = "gitops-tui/abort"  # the holder's token, then who asks and why

# Runs of one process wait for each other, where those of two would refuse. By server and inventory.
LocalLocks = Mapping[tuple[str, InventoryRef], asyncio.Lock]


class LockLost(ClusterError):
    pass


def _process_space() -> str:
    """Names the set of processes that this one can see; empty where that cannot be told."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        return ""


def _holder_is_dead_here(lease: Json) -> bool:
    space, _, pid = annotations_of(lease).get(_PROCESS, "").rpartition(":")
    if not space or space != _process_space() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (OSError, OverflowError):
        pass
    return False


class Lock:
    def __init__(
        self, client: Client, inventory_ref: InventoryRef, on_stop: Callable[[GitopsError], None]
    ) -> None:
        self.waited = False
        self._client = client
        self._inventory_ref = inventory_ref
        self._key = inventory_ref.key("lock", LEASES)
        self._on_stop = on_stop
        self._token = secrets.token_hex(8)
        self._lease: Json | None = None
        self._renewed = (0.0, 0.0)
        self._lost: LockLost | None = None
        self._heartbeat: asyncio.Task[None] | None = None

    async def acquire(self, notify: Callable[[str], None]) -> None:
        """Refuses as soon as the holder shows a sign of life; else waits for its lock to expire."""
        first: Json | None = None
        began = time.monotonic()
        while True:
            lease = await self._read(self._client)
            holder = dig(lease, "spec", "holderIdentity")
            if lease is None or not holder or self._is_ours(lease) or self._expired(lease, began):
                if await self._write(self._client, lease, holding=True):
                    self._heartbeat = asyncio.create_task(self._keep_renewing())
                    return
            elif first is None:
                first, self.waited = lease, True
                notify(f"the lock is held by {holder}; waiting to see whether it is alive")
            elif lease["spec"] != first["spec"]:
                since = str(lease["spec"].get("acquireTime", ""))[:19].replace("T", " ")
                raise Refused(
                    f"another sync holds the lock: {holder}, since {since} UTC; "
                    "`gitops-tui abort` ends it"
                )
            await asyncio.sleep(0.3)

    async def take_from_holder(self, who: str) -> None:
        """Asks a live holder to abort. One that does not react loses the lock, and so stops."""
        began = time.monotonic()
        while True:
            lease = await self._read(self._client)
            holder = dig(lease, "spec", "holderIdentity")
            is_free = lease is None or not holder or self._expired(lease, began)
            if is_free or time.monotonic() > began + _ABORT_SECONDS:
                if await self._write(self._client, lease, holding=True):
                    self._heartbeat = asyncio.create_task(self._keep_renewing())
                    await asyncio.sleep(0 if is_free else _TRUSTED_SECONDS)
                    return
            elif lease:
                request = f"{annotations_of(lease).get(_TOKEN)} {who}"
                if annotations_of(lease).get(_ABORT) != request:
                    asking = self._inventory_ref.record(
                        self._key, LEASES, lease, spec=lease["spec"]
                    )
                    asking["metadata"]["annotations"][_ABORT] = request
                    with contextlib.suppress(Overtaken):
                        await write_record(self._client, LEASES, asking, lease)
            await asyncio.sleep(0.3)

    async def fence(self) -> None:
        """Returns once a write is safe."""
        while self._lost is None and self._age() > _TRUSTED_SECONDS:
            await asyncio.sleep(0.1)
        if self._lost is not None:
            raise self._lost

    async def release(self) -> None:
        if self._heartbeat is None:
            return
        await stop([self._heartbeat])
        self._heartbeat = None
        with contextlib.suppress(ClusterError):  # it expires by itself
            if self._lost is None:
                await self._write_as_holder(holding=False)

    def _age(self) -> float:
        # The monotonic clock stands still while a laptop sleeps.
        return max(time.monotonic() - self._renewed[0], time.time() - self._renewed[1])

    def _expired(self, lease: Json, watched_since: float) -> bool:
        seconds = int(lease["spec"].get("leaseDurationSeconds") or LEASE_SECONDS)
        renewed = parse_time(lease["spec"].get("renewTime")) or 0.0
        return (
            self._client.transport.server_time() > renewed + seconds
            or time.monotonic() > watched_since + seconds + HEARTBEAT_SECONDS
            or _holder_is_dead_here(lease)
        )

    def _is_ours(self, lease: Json | None) -> bool:
        holder = str(dig(lease, "spec", "holderIdentity"))
        return annotations_of(lease).get(_TOKEN) == self._token and holder == this_process()

    async def _read(self, client: Client) -> Json | None:
        lease = await client.get(LEASES, self._key.namespace, self._key.name)
        if lease is not None:
            require_readable_format(lease)
        return lease

    async def _write(self, client: Client, lease: Json | None, *, holding: bool) -> bool:
        """False when the Lease moved since it was read."""
        sent = (time.monotonic(), time.time())
        now = format_time(client.transport.server_time(), micro=True)
        spec: Json = {"leaseDurationSeconds": LEASE_SECONDS, "renewTime": now}
        if holding:
            since = dig(lease, "spec", "acquireTime") if self._is_ours(lease) else now
            spec |= {"holderIdentity": this_process(), "acquireTime": since}
        body = self._inventory_ref.record(self._key, LEASES, lease, spec=spec)
        marks = {_TOKEN: self._token, _PROCESS: f"{_process_space()}:{os.getpid()}"}
        body["metadata"]["annotations"] |= marks
        if not self._is_ours(lease):
            body["metadata"]["annotations"].pop(_ABORT, None)
        try:
            self._lease = await write_record(client, LEASES, body, lease)
        except Overtaken:
            return False
        self._renewed = sent
        return True

    async def _write_as_holder(self, *, holding: bool) -> None:
        client = self._client.hurried(3.0)
        while not await self._write(client, self._lease, holding=holding):
            self._lease = await self._read(client)
            if not self._is_ours(self._lease):
                holder = dig(self._lease, "spec", "holderIdentity")
                taker = f" to {holder}" if holder else ""
                raise LockLost(f"this run lost the lock{taker}, and stopped writing")

    async def _keep_renewing(self) -> None:
        pause = HEARTBEAT_SECONDS
        while self._lost is None:
            await asyncio.sleep(pause)
            try:
                await self._write_as_holder(holding=True)
                pause = HEARTBEAT_SECONDS
                token, _, who = annotations_of(self._lease).get(_ABORT, "").partition(" ")
                if token == self._token:
                    self._on_stop(Aborted(resumable=False, by=one_line(who, 300)))
            except LockLost as lost:
                self._lost = lost
            except ClusterError as error:
                pause = 0.5
                if self._age() > self._client.transport.patience:
                    self._lost = LockLost(f"the lock could not be renewed: {error}")
        self._on_stop(self._lost)
