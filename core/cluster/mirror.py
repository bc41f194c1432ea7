"""A whole collection kept current, holding only what the caller makes of each object."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Generic, TypeVar

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.streams import Expired, watch
from core.model.errors import as_failure
from core.model.keys import Json
from core.model.resources import Resource

Slim = TypeVar("Slim")

_RETRY_SECONDS = 2.0
_RETRY_WHEN_FORBIDDEN_SECONDS = 60.0


class Mirror(Generic[Slim]):
    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespace: str,
        slim: Callable[[Json], Slim | None],
        *,
        labels: str = "",
        metadata_only: bool = False,
    ) -> None:
        self.is_current = False
        self._labels, self._metadata_only = labels, metadata_only
        self.items: dict[str, dict[str, Slim]] = {}  # by namespace, and then by UID
        # Each with the namespaces that it hears of; None for all.
        self.listeners: dict[Callable[[], None], Collection[str] | None] = {}
        self.unreadable: str | None = None
        self._place = (resource, namespace)
        self._client = client
        self._slim = slim

    def items_in(self, namespaces: Iterable[str]) -> Iterator[tuple[str, Slim]]:
        return (item for name in namespaces for item in self.items.get(name, {}).items())

    def _on_change(self, namespace: str | None = None) -> None:
        for listener, wanted in self.listeners.items():
            if namespace is None or wanted is None or namespace in wanted:
                listener()

    async def run(self) -> None:
        while True:
            pause = _RETRY_SECONDS
            try:
                await self._watch(await self._list())
            except Expired:
                self.is_current, pause = False, 0.2
            except Exception as error:
                self.is_current, self.unreadable = False, str(as_failure(error))
                self._on_change()
                if isinstance(error, ApiError) and error.status == 403:
                    pause = _RETRY_WHEN_FORBIDDEN_SECONDS
            await asyncio.sleep(pause)

    async def _list(self) -> str:
        items, version = dict[str, dict[str, Slim]](), ""
        pages = self._client.pages(
            *self._place, labels=self._labels, metadata_only=self._metadata_only
        )
        async for page in pages:
            version = page["metadata"]["resourceVersion"]
            for body in page["items"]:
                uid = body["metadata"]["uid"]
                if (slim := self._slim(body)) is not None:
                    items.setdefault(body["metadata"]["namespace"], {})[uid] = slim
        self.items, self.unreadable = items, None
        self._on_change()
        return version

    async def _watch(self, since: str) -> None:
        changes = watch(
            self._client,
            *self._place,
            since,
            labels=self._labels,
            metadata_only=self._metadata_only,
            on_link=partial(setattr, self, "is_current"),
        )
        async with contextlib.aclosing(changes):
            async for change, body in changes:
                uid, namespace = body["metadata"]["uid"], body["metadata"]["namespace"]
                items = self.items.setdefault(namespace, {})
                slim = None if change == "DELETED" else self._slim(body)
                if slim != items.get(uid):
                    items.pop(uid, None)
                    if slim is not None:
                        items[uid] = slim
                    self._on_change(namespace)
