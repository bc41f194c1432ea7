"""Follows one hook from its creation, so that its result is seen even if it then vanishes."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.streams import Expired, watch
from core.concurrency import stop
from core.health.pods import pod_trouble
from core.health.reader import HealthReader
from core.health.values import HealthState
from core.model.deadline import Deadline
from core.model.errors import ClusterError, RunFailed
from core.model.keys import Json
from core.model.kinds import JOB, POD, uid_of
from core.model.resources import Resource
from core.records.run_record import HookRecord
from core.sync.logs import current_pods, follow_logs
from core.sync.waits import Say

_LAST_LINES = 10
_LOG_GRACE_SECONDS = 3.0


class HookAttempt:
    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespace: str,
        record: HookRecord,
        health: HealthReader,
        output: Callable[[str], None],
    ) -> None:
        self._client = client
        self._resource = resource
        self._namespace = namespace
        self._record = record
        self._health = health
        self._output = output
        self._runs_pods = (resource.group, resource.kind) in (JOB, POD)
        self._states: asyncio.Queue[Json | ClusterError | None] = asyncio.Queue()
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        self._over = False
        self._logs: asyncio.Task[None] | None = None

    async def await_result(self, deadline: Deadline, say: Say) -> None:
        watching = asyncio.create_task(self._watch())
        try:
            live, failure = await self._until_ended(deadline, say)
            self._over = True
            if failure and self._runs_pods:
                failure = await self._with_exit_code(live, failure)
            if self._logs is not None:
                await asyncio.wait([self._logs], timeout=_LOG_GRACE_SECONDS)
        finally:
            await stop([watching, *filter(None, [self._logs])])
        if failure:
            raise RunFailed(
                "\n".join((failure, *(f"  | {line[:500]}" for line in self._last_lines)))
            )

    async def _until_ended(self, deadline: Deadline, say: Say) -> tuple[Json, str | None]:
        live: Json | None = None
        reason = "not seen yet"
        while deadline.left > 0:
            cause = None
            try:
                state = await asyncio.wait_for(self._states.get(), min(deadline.left, 2.0))
            except TimeoutError:
                if live is None:
                    continue
                state, cause = live, await self._health.cause(live)
            if isinstance(state, ClusterError):
                raise state
            if state is None:
                raise RunFailed("it was deleted before its result was seen")
            live = state
            if self._runs_pods and self._logs is None:
                self._logs = asyncio.create_task(self._stream_logs(live))
            # A Job that is deleted as soon as it ends still has its result.
            ended = live | {"metadata": live["metadata"] | {"deletionTimestamp": None}}
            health = await self._health.earned(ended)
            if health.failed:
                return live, health.message or "failed"
            if health.state is HealthState.HEALTHY or (health.settled and not self._runs_pods):
                return live, None
            say(reason := f"{health.message}; {cause}" if cause else health.message)
        raise deadline.missed(reason)

    async def _watch(self) -> None:
        record, place = self._record, (self._resource, self._namespace)
        since = record.since
        try:
            while True:
                live = await self._client.get(*place, record.name)
                present = live is not None and uid_of(live) == record.uid
                if live is not None and present:
                    self._states.put_nowait(live)
                    since = max(
                        since, live["metadata"]["resourceVersion"], key=lambda v: (len(v), v)
                    )
                with contextlib.suppress(Expired, ApiError, TimeoutError):
                    # Once it is gone, only the server's short memory of changes has its result.
                    async with asyncio.timeout(None if present else 5.0):
                        await self._relay(since)
                        return
                if not present:
                    self._states.put_nowait(None)
                    return
                await asyncio.sleep(0.5)
        except ClusterError as error:
            self._states.put_nowait(error)

    async def _relay(self, since: str) -> None:
        fields = f"metadata.name={self._record.name}"
        changes = watch(self._client, self._resource, self._namespace, since, fields=fields)
        async with contextlib.aclosing(changes):
            async for change, body in changes:
                if uid_of(body) == self._record.uid:
                    self._states.put_nowait(body)
                    if change == "DELETED":
                        self._states.put_nowait(None)
                        return

    async def _stream_logs(self, live: Json) -> None:
        try:
            async for line in follow_logs(self._client, live, lambda: self._over):
                self._last_lines.append(line)
                self._output(line)
        except ClusterError as error:
            self._output(f"(the log cannot be read: {error})")

    async def _with_exit_code(self, live: Json, failure: str) -> str:
        with contextlib.suppress(ClusterError):
            for pod in reversed(await current_pods(self._client, live)):
                if (trouble := pod_trouble(pod)) and trouble not in failure:
                    return f"{failure}; pod {pod['metadata']['name']}: {trouble}"
        return failure
