"""The live state of a chosen set of objects, read with few requests and kept current by watches.

Our objects carry a label, so one filtered list brings all of a kind. An object that such a list
leaves out is not thereby absent: it is looked for by name.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec import Struct

from core.cluster.client import Client, for_each
from core.cluster.compaction import share_field_sets, share_parts
from core.cluster.errors import ApiError
from core.cluster.labelled import LabelledLists
from core.cluster.shared_watch import Inbox, SharedWatches
from core.cluster.streams import Expired, watch
from core.cluster.values import ListPosition, Live, LiveObjects, Unreadable
from core.concurrency import stop, together
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, labels_of
from core.model.kinds import uid_of, version_of
from core.model.resources import Resource
from core.shared_reads import UNSHARED, SharedReads

# Up to this many lookups by name are cheaper than a page of everybody's metadata.
_LOOKUPS_PER_PAGE = 12
_SMALL_PAGE = 30  # for a new project: it costs about one lookup, and holds a new namespace
_POLL_SECONDS = 2.0


class _Feed(Struct, eq=False):
    """The objects of one kind in one namespace, or in all of them."""

    resource: Resource
    namespace: str
    keys: frozenset[ObjectKey]
    version: str | None = None  # None: it cannot be listed, so it is polled
    has_unlabelled: bool = False
    awaits_unlabelled: asyncio.Event | None = None  # made when needed, as there are thousands
    task: asyncio.Task[None] | None = None

    def note_unlabelled(self) -> None:
        self.has_unlabelled = True
        if self.awaits_unlabelled:
            self.awaits_unlabelled.set()

    def key_of(self, body: Json) -> ObjectKey:
        key = ObjectKey.of(body)
        # A key that was made before its kind turned out to be cluster-scoped has a namespace.
        return key if key.namespace else key._replace(namespace=self.namespace)


def _unheard(key: ObjectKey | None) -> None:
    pass


class LiveSet:
    def __init__(
        self, client: Client, label: tuple[str, str], shared: SharedReads = UNSHARED
    ) -> None:
        self.objects: dict[ObjectKey, Live] = {}
        self.unasked: dict[ObjectKey, Json] = {}  # what else the lists showed with the label
        # Called with None when `stale` may have changed.
        self.on_change: Callable[[ObjectKey | None], None] = _unheard
        self.found = LiveObjects(self.objects).found
        self.lists = LabelledLists(client, label, shared)
        self.watches: SharedWatches | None = None  # in place of its own
        self._client = client
        self._label = label
        self._feeds: dict[ObjectKey, _Feed] = {}
        self._broken: set[tuple[_Feed, bool]] = set()
        self._waiters: dict[ObjectKey, asyncio.Event] = {}
        self._gone: dict[ObjectKey, str] = {}

    def snapshot(self) -> LiveObjects:
        positions = (
            ListPosition(f.resource, f.namespace, f.keys, f.version, f.has_unlabelled)
            for f in set(self._feeds.values())
        )
        return LiveObjects(dict(self.objects), tuple(positions))

    def resume(self, earlier: LiveObjects) -> None:
        """Goes on from a snapshot, without listing anything again."""
        self.objects.update(earlier.objects)
        for place in earlier.positions:
            feed = _Feed(
                place.resource, place.namespace, place.keys, place.version, place.unlabelled
            )
            self._feeds.update(dict.fromkeys(place.keys, feed))

    @property
    def stale(self) -> bool:
        return bool(self._broken)

    def list_ahead(self, likely: Mapping[ObjectKey, Resource]) -> None:
        """Begins the lists that reading these would take."""
        for resource, keys in _by_resource(likely.items()).items():
            self.lists.begin(resource, _scope_of({key.namespace for key in keys}))

    async def read(self, wanted: Mapping[ObjectKey, Resource]) -> None:
        """Reads those of the objects that were not read before."""
        new = _by_resource(pair for pair in wanted.items() if pair[0] not in self._feeds)
        await together(*(self._open(resource, keys) for resource, keys in new.items()))

    def follow(self, keys: Iterable[ObjectKey] | None = None) -> None:
        for feed in {self._feeds[key] for key in (self._feeds if keys is None else keys)}:
            feed.task = feed.task or asyncio.create_task(self._keep_current(feed))

    async def close(self) -> None:
        """Its tasks and its listener lead back to it, and would keep its objects in memory."""
        feeds = set(self._feeds.values())
        await stop(feed.task for feed in feeds if feed.task)
        for feed in feeds:
            feed.task = None
        self.on_change = _unheard

    async def next_change(self, key: ObjectKey) -> None:
        self.follow([key])
        await self._waiters.setdefault(key, asyncio.Event()).wait()

    def store(self, key: ObjectKey, live: Live) -> None:
        """Keeps the newer of what it has and `live`, such as the reply to a write."""
        if isinstance(live, dict):
            share_field_sets(live)
        self._keep(key, live)

    def _keep(self, key: ObjectKey, live: Live) -> None:
        known = self.objects.get(key)
        if isinstance(live, dict):
            if isinstance(known, dict) and not _is_newer(live, known):
                return
            if key in self._gone and self._gone[key] == uid_of(live):
                return  # a watch that lags behind must not bring it back
        elif key in self.objects and live == known:
            return
        if live is None and isinstance(known, dict) and (uid := uid_of(known)):
            self._gone[key] = uid
        self.objects[key] = live
        if waiter := self._waiters.pop(key, None):
            waiter.set()
        self.on_change(key)

    async def look_up(self, key: ObjectKey) -> Live:
        feed = self._feeds[key]
        while True:
            before = self.objects.get(key)
            live: Live
            try:
                live = await self._client.get(feed.resource, key.namespace, key.name)
            except ApiError as error:
                live = Unreadable(str(error))
            # "Absent" has no version, so it may be older than a change that came meanwhile.
            if isinstance(live, dict) or self.objects.get(key) is before:
                self.store(key, live)
                return self.objects[key]

    async def _open(self, resource: Resource, keys: set[ObjectKey]) -> None:
        namespaces = {key.namespace for key in keys}
        feed = _Feed(resource, _scope_of(namespaces), frozenset(keys))
        self._feeds.update(dict.fromkeys(keys, feed))
        if len(namespaces) == 1:
            await self._load(feed)
        elif not await self._load(feed, or_by_name=False):
            await together(
                *(self._open(resource, {k for k in keys if k.namespace == n}) for n in namespaces)
            )

    async def _load(self, feed: _Feed, *, or_by_name: bool = True) -> bool:
        missing = set(feed.keys)
        try:
            async for page in self.lists.pages(feed.resource, feed.namespace):
                feed.version = page["metadata"].get("resourceVersion")
                for item in page["items"]:
                    if (key := feed.key_of(item)) in missing:
                        missing.remove(key)
                        self._keep(key, item)
                    elif key not in self._feeds:
                        self.unasked[key] = {"metadata": item["metadata"]}
        except ApiError as error:
            feed.version = None
            if error.status >= 500:
                for key in missing:
                    self.store(key, Unreadable(str(error)))
            elif or_by_name:
                await for_each(missing, self.look_up)
            else:
                return False
            return True
        if missing:
            feed.note_unlabelled()
            await for_each(await self._rule_out_absent(feed, missing), self.look_up)
        return True

    async def _rule_out_absent(self, feed: _Feed, missing: set[ObjectKey]) -> set[ObjectKey]:
        """Those that may exist, learned from metadata while that is the cheaper way."""
        budget = len(missing) // _LOOKUPS_PER_PAGE
        if not (budget or 1 < len(missing) == len(feed.keys)):
            return missing
        pages = self._client.pages(
            feed.resource, feed.namespace, metadata_only=True, size=None if budget else _SMALL_PAGE
        )
        present: set[ObjectKey] = set()
        try:
            async for page in pages:
                present.update(missing.intersection(map(feed.key_of, page["items"])))
                budget -= 1
                if page["metadata"].get("continue") and budget <= 0:
                    return missing
        except ApiError:
            return missing
        known = {key for key in missing if self.found(key)}
        for key in missing - present - known:
            self.store(key, None)
        return present | known

    async def _keep_current(self, feed: _Feed) -> None:
        while True:
            pause = _POLL_SECONDS
            try:
                watches, version = self.watches, feed.version or ""
                if watches and watches.may_serve(feed.resource) and version.isdecimal():
                    await self._subscribe(feed, watches, int(version))
                elif feed.version is not None:
                    await together(self._watch(feed, True), self._watch(feed, False))
            except Expired:
                self._link(feed, True, False)
                pause = 0.2
            except ClusterError:
                pass  # the right to list but not to watch, say: polling still gives the truth
            await asyncio.sleep(pause)
            try:
                await self._load(feed)
            except ClusterError:
                feed.version = None
                self._link(feed, True, False)
            else:
                self._link(feed, True, True)
                self._link(feed, False, True)

    async def _watch(self, feed: _Feed, labelled: bool) -> None:
        """Objects without our label are watched as metadata alone, once one of ours is such."""
        if not (labelled or feed.has_unlabelled):
            feed.awaits_unlabelled = asyncio.Event()
            await feed.awaits_unlabelled.wait()
        changes = watch(
            self._client,
            feed.resource,
            feed.namespace,
            feed.version or "",
            labels=("=" if labelled else "!=").join(self._label),
            metadata_only=not labelled,
            on_link=lambda connected: self._link(feed, labelled, connected),
        )
        async with contextlib.aclosing(changes):
            async for change, body in changes:
                if (key := feed.key_of(body)) not in feed.keys:
                    continue
                if labelled and change != "DELETED":
                    self.store(key, body)
                else:
                    # Losing the label is reported as a deletion too.
                    feed.note_unlabelled()
                    await self.look_up(key)

    async def _subscribe(self, feed: _Feed, watches: SharedWatches, since: int) -> None:
        namespaced, name = feed.resource.namespaced, self._label[0]
        keys = {(key.namespace * namespaced, key.name): key for key in feed.keys}
        inbox, has_both = Inbox(partial(self._link, feed)), False
        for live in filter(None, map(self.found, feed.keys)):
            share_parts(live)
        with contextlib.ExitStack() as joined:

            def subscribe(labels: str, since: int) -> None:
                joined.enter_context(watches.subscribed(feed.resource, labels, since, keys, inbox))

            subscribe(name, since)
            while True:
                if feed.has_unlabelled and not has_both:
                    subscribe(f"!{name}", since)
                    has_both = True
                changes = await inbox.take()
                since = max(since, inbox.version)  # what loses its label is read after this
                for place, body in changes.items():
                    if body and self._label in labels_of(body).items():
                        share_parts(body)
                        self.store(keys[place], body)
                    else:
                        feed.note_unlabelled()
                        await self.look_up(keys[place])

    def _link(self, feed: _Feed, labelled: bool, connected: bool) -> None:
        if connected == ((feed, labelled) in self._broken):
            self._broken ^= {(feed, labelled)}
            self.on_change(None)


def _by_resource(pairs: Iterable[tuple[ObjectKey, Resource]]) -> dict[Resource, set[ObjectKey]]:
    grouped: dict[Resource, set[ObjectKey]] = defaultdict(set)
    for key, resource in pairs:
        grouped[resource].add(key)
    return grouped


def _scope_of(namespaces: set[str]) -> str:
    """Of the one list that covers them: empty for the whole cluster."""
    return next(iter(namespaces)) if len(namespaces) == 1 else ""


def _is_newer(candidate: Json, known: Json) -> bool:
    new, old = version_of(candidate) or "", version_of(known) or ""
    return int(new) > int(old) if new.isdecimal() and old.isdecimal() else candidate != known
