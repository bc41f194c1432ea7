"""One watch for each kind in a cluster, for all the projects that have objects of it."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import partial

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.streams import Expired, watch
from core.concurrency import SharedJobs
from core.model.keys import Json
from core.model.resources import Resource

Place = tuple[str, str]  # a namespace, and a name

_REMEMBERED = 2000  # changes, for those who subscribe a little after their list


class Inbox:
    """The latest news of each object: its body, or None if it has to be read."""

    def __init__(self, on_link: Callable[[bool, bool], None]) -> None:
        # It is told whether the watch is that of the labelled objects, and whether it is connected.
        self.on_link = on_link
        self.version = 0  # of the latest change that it was told of
        self._changes: dict[Place, Json | None] = {}
        self._failure: Exception | None = None
        self._arrived: asyncio.Future[None] | None = None

    def put(self, place: Place, body: Json | None) -> None:
        self._changes[place] = body
        self._wake()

    def fail(self, error: Exception) -> None:
        self._failure = error
        self._wake()

    def _wake(self) -> None:
        if self._arrived and not self._arrived.done():
            self._arrived.set_result(None)

    async def take(self) -> dict[Place, Json | None]:
        if not (self._changes or self._failure):
            self._arrived = asyncio.get_running_loop().create_future()
            await self._arrived
        if self._failure:
            raise self._failure.with_traceback(None)
        changes, self._changes = self._changes, {}
        return changes


class _SharedWatch:
    def __init__(self, client: Client, resource: Resource, labels: str, since: int) -> None:
        self.inboxes: dict[Place, tuple[Inbox, ...]] = {}
        self.has_all_after = since
        self.recent: deque[tuple[int, Place]] = deque()
        self.is_connected = True
        self.failure: Exception | None = None
        self.is_labelled = not labels.startswith("!")
        self._client, self._resource, self._labels = client, resource, labels

    async def run(self) -> None:
        is_metadata = not self.is_labelled
        changes = watch(
            self._client,
            self._resource,
            "",
            str(self.has_all_after),
            labels=self._labels,
            metadata_only=is_metadata,
            on_link=self._link,
        )
        try:
            async with contextlib.aclosing(changes):
                async for change, body in changes:
                    metadata = body["metadata"]
                    place = metadata.get("namespace", ""), metadata["name"]
                    self.recent.append((version := int(metadata["resourceVersion"]), place))
                    if len(self.recent) > _REMEMBERED:
                        self.has_all_after = self.recent.popleft()[0]
                    for inbox in self.inboxes.get(place, ()):
                        inbox.version = version
                        # Losing the label is reported as a deletion too.
                        inbox.put(place, None if is_metadata or change == "DELETED" else body)
        except Exception as error:
            self.failure = error
            for inbox in self._all():
                inbox.fail(error)

    def _all(self) -> set[Inbox]:
        return {inbox for inboxes in self.inboxes.values() for inbox in inboxes}

    def _link(self, connected: bool) -> None:
        if connected != self.is_connected:
            self.is_connected = connected
            for inbox in self._all():
                inbox.on_link(self.is_labelled, connected)


class SharedWatches:
    """Of one connection. They keep no object: each project lists its own, and then subscribes."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._watches: SharedJobs[_SharedWatch] = SharedJobs()
        self._refused: set[Resource] = set()

    def may_serve(self, resource: Resource) -> bool:
        return resource not in self._refused

    @contextlib.contextmanager
    def subscribed(
        self, resource: Resource, labels: str, since: int, places: Collection[Place], inbox: Inbox
    ) -> Iterator[None]:
        """To every change after `since`. Raises Expired if some are not known."""
        make = partial(_SharedWatch, self._client, resource, labels, since)
        with self._watches.joined((resource, labels), make) as shared:
            if shared.failure or since < shared.has_all_after:
                raise Expired
            for place in places:
                shared.inboxes[place] = (*shared.inboxes.get(place, ()), inbox)
            for version, place in reversed(shared.recent):
                if version <= since:
                    break
                if place in places:
                    inbox.put(place, None)
            inbox.on_link(shared.is_labelled, shared.is_connected)
            try:
                yield
            except ApiError as error:
                if error is shared.failure and error.lacks_rights:  # in the whole cluster
                    self._refused.add(resource)
                raise
            finally:
                for place in places:
                    if others := tuple(each for each in shared.inboxes[place] if each is not inbox):
                        shared.inboxes[place] = others
                    else:
                        del shared.inboxes[place]
