"""The simulator's own small client: requests that outlast an outage, and watches."""

from __future__ import annotations

import asyncio
import ssl
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path

import aiohttp

from core.model import fast_json
from core.model.keys import Json, annotations_of
from core.model.times import format_time

PREFIX = "sandbox.gitops-tui/"
_OUTAGE = (aiohttp.ClientError, TimeoutError, OSError)


def timestamp(seconds: float | None = None) -> str:
    return format_time(time.time() if seconds is None else seconds)


def ignored(item: Json) -> bool:
    return annotations_of(item).get(PREFIX + "ignore") == "true"


def conditions(item: Json) -> dict[str, Json]:
    return {each["type"]: each for each in item.get("status", {}).get("conditions") or []}


def condition(kind: str, holds: bool, reason: str = "", message: str = "") -> Json:
    result = {"type": kind, "status": str(holds), "lastTransitionTime": timestamp()}
    return result | ({"reason": reason, "message": message} if reason else {})


class Api:
    def __init__(self, url: str, token: str, ca_file: Path) -> None:
        tls = ssl.create_default_context(cafile=ca_file)
        self.session = aiohttp.ClientSession(
            url,
            connector=aiohttp.TCPConnector(ssl=tls, limit=0),
            headers={"Authorization": f"Bearer {token}", "User-Agent": "sandbox-simulator"},
            timeout=aiohttp.ClientTimeout(total=None, sock_read=600),
        )
        self._turns = asyncio.Semaphore(8)

    async def send(self, method: str, path: str, body: Json | None = None) -> Json | None:
        """The reply, or None for a refusal: the object has gone or changed, as a watch will say."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        data = None if body is None else fast_json.dumps(body)
        pause = 0.1
        while True:
            try:
                async with (
                    self._turns,
                    self.session.request(
                        method, path, data=data, headers={"Content-Type": media}
                    ) as response,
                ):
                    content = await response.read()
                if response.status < 300:
                    reply: Json = fast_json.loads(content)
                    return reply
                if response.status < 500 and response.status != 429:
                    return None
            except _OUTAGE:
                pass
            await asyncio.sleep(pause)
            pause = min(pause * 2, 5)


class Collection:
    """One kind, kept current by a watch. Each change gets a task, which the next one cancels."""

    def __init__(self, api: Api, root: str, plural: str) -> None:
        self.api = api
        self.items: dict[tuple[str, str], Json] = {}
        self._root, self._plural = root, plural
        self._handlers: list[Callable[[Json], Awaitable[None]]] = []
        self._tasks: dict[str, tuple[object, asyncio.Task[None]]] = {}
        # A change that leaves this the same does not disturb the object's task.
        self.what_matters: Callable[[Json], object] = lambda o: o["metadata"]["resourceVersion"]

    def handle(self, handler: Callable[[Json], Awaitable[None]]) -> None:
        self._handlers.append(handler)

    def path(self, item: Json | None = None) -> str:
        if item is None:
            return f"{self._root}/{self._plural}"
        namespace, name = key(item)
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{self._root}{scope}/{self._plural}/{name}"

    async def set_status(self, item: Json, status: Json) -> None:
        # With the UID, a write cannot land on a new object of the same name.
        patch = {"metadata": {"uid": item["metadata"]["uid"]}, "status": status}
        await self.api.send("PATCH", self.path(item) + "/status", patch)

    async def delete(self, item: Json) -> None:
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": item["metadata"]["uid"]}}
        await self.api.send("DELETE", self.path(item), options)

    def revisit(self, item: Json) -> None:
        """Run the handlers again, because something that they read has changed."""
        self._cancel(item)
        if not ignored(item):
            task = asyncio.create_task(self._run(item))
            self._tasks[item["metadata"]["uid"]] = self.what_matters(item), task

    async def watch(self) -> None:
        while True:
            try:
                if listing := await self.api.send("GET", self.path()):
                    self._replace(listing["items"])
                    await self._follow(listing["metadata"]["resourceVersion"])
            except _OUTAGE:
                pass
            await asyncio.sleep(0.3)

    async def _follow(self, version: str) -> None:
        query = {"watch": "1", "resourceVersion": version, "allowWatchBookmarks": "true"}
        async with self.api.session.get(self.path(), params=query) as response:
            response.raise_for_status()
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for event in map(fast_json.loads, lines):
                    if event["type"] == "ERROR":
                        return
                    if event["type"] == "DELETED":
                        self._drop(event["object"])
                    elif event["type"] != "BOOKMARK":
                        self._store(event["object"])

    def _replace(self, items: list[Json]) -> None:
        present = {item["metadata"]["uid"] for item in items}
        for old in [old for old in self.items.values() if old["metadata"]["uid"] not in present]:
            self._drop(old)
        for item in items:
            self._store(item)

    def _store(self, item: Json) -> None:
        item["metadata"].pop("managedFields", None)
        self.items[key(item)] = item
        running = self._tasks.get(item["metadata"]["uid"])
        if running is None or running[0] != self.what_matters(item):
            self.revisit(item)

    def _drop(self, item: Json) -> None:
        self.items.pop(key(item), None)
        self._cancel(item)

    def _cancel(self, item: Json) -> None:
        if running := self._tasks.pop(item["metadata"]["uid"], None):
            running[1].cancel()

    async def _run(self, item: Json) -> None:
        for handler in self._handlers:
            try:
                await handler(item)
            except Exception:  # one odd object must not stop the node
                traceback.print_exc()


def key(item: Json) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
