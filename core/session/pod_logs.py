"""The logs of several pods as one stream, through restarts and new pods."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Sequence

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.streams import log_lines
from core.concurrency import stop
from core.model.errors import ClusterError
from core.model.times import parse_time
from core.session.values import Container, Dependant, LogLine

_MOST_CONTAINERS = 20  # each holds a connection
_LOOK_SECONDS = 0.25
_RETRY_SECONDS = 3.0
_BACKLOG = 1000

# A pod's name and age, a container, and how often that had restarted.
_Attempt = tuple[str, float, str, int]


class PodLogs:
    def __init__(
        self,
        client: Client,
        pods: Callable[[], Sequence[Dependant]],
        container: str | None,
        tail: int,
    ) -> None:
        """`pods` says which there are now, and costs no request."""
        self._client, self._pods, self._container, self._tail = client, pods, container, tail
        self._lines: asyncio.Queue[LogLine] = asyncio.Queue(_BACKLOG)
        self._readers: dict[_Attempt, asyncio.Task[None]] = {}
        self._left_out = 0

    async def follow(self) -> AsyncGenerator[LogLine, None]:
        clock, looked = asyncio.get_running_loop().time, 0.0
        try:
            while True:
                if clock() >= looked + _LOOK_SECONDS:
                    looked = clock()
                    for remark in self._start_readers():
                        yield remark
                line = None
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        line = await self._lines.get()
                if line:
                    yield line
        finally:
            await stop(self._readers.values())

    def _containers(self) -> list[tuple[Dependant, Container]]:
        found = [
            (pod, container)
            for pod in self._pods()
            for container in pod.containers
            if container.has_log and self._container in (None, container.name)
        ]
        return sorted(found, key=lambda pair: (not pair[1].failing, -pair[0].created))

    def _start_readers(self) -> list[LogLine]:
        containers, present = self._containers(), set()
        for pod, container in containers[:_MOST_CONTAINERS]:
            # One that runs again after a crash is read from the crash on.
            runs = [(container.restarts, bool(container.waiting))]
            if container.running and container.restarts:
                runs.append((container.restarts - 1, True))
            for restarts, previous in runs:
                present.add(attempt := (pod.key.name, pod.created, container.name, restarts))
                if attempt not in self._readers:
                    reading = self._read(pod, container, previous)
                    self._readers[attempt] = asyncio.create_task(reading)
        for attempt in self._readers.keys() - present:
            if self._readers[attempt].done():
                self._readers.pop(attempt).result()
        left_out, self._left_out = self._left_out, len(containers[_MOST_CONTAINERS:])
        if self._left_out and not left_out:
            text = f"only {_MOST_CONTAINERS} of {len(containers)} containers are followed"
            return [LogLine("", "", 0.0, text, remark=True)]
        return []

    def _now(self, pod: Dependant, container: Container) -> Container | None:
        """The same run of the container, as it is now."""
        for other, each in self._containers():
            same_pod = (other.key, other.created) == (pod.key, pod.created)
            if same_pod and (each.name, each.restarts) == (container.name, container.restarts):
                return each
        return None

    async def _read(self, pod: Dependant, container: Container, previous: bool) -> None:
        last, complaint = pod.created, ""

        async def say(text: str, *, remark: bool = False) -> None:
            await self._lines.put(LogLine(pod.key.name, container.name, last, text, remark))

        seen_until, follow = 0.0, container.running and not previous
        while True:
            try:
                async for line in log_lines(
                    self._client,
                    *(pod.key.namespace, pod.key.name, container.name),
                    follow=follow,
                    tail=self._tail,
                    previous=previous,
                    timestamps=True,
                ):
                    stamp, _, text = line.partition(" ")
                    moment = parse_time(stamp)
                    if (moment or last) > seen_until:
                        last = moment or last
                        await say(text if moment else line)
            except ClusterError as error:
                if complaint != (complaint := str(error)):
                    await say(f"the log cannot be read: {error}", remark=True)
                if isinstance(error, ApiError) and not error.passing:
                    return
            else:
                if not follow:
                    break
            # A kubelet ends an idle stream too.
            await asyncio.sleep(_RETRY_SECONDS)
            if (now := self._now(pod, container)) is None:
                return
            if follow and not now.running:
                container = now
                break
            seen_until = last
        if end := container.last_exit:
            last = max(last, end.time or 0.0)
            await say(f"{container.name} ended with exit code {end.code}", remark=True)
