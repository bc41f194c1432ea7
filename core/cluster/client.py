"""The API's verbs, over plain dicts."""

from __future__ import annotations

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar

from core.cluster.errors import ApiError
from core.cluster.transport import CONCURRENCY, Fence, Transport
from core.concurrency import together
from core.model.keys import Json
from core.model.kinds import FIELD_MANAGER
from core.model.resources import Resource

Item = TypeVar("Item")
Result = TypeVar("Result")
# A list that gains the text of each warning from the server.
Warnings = list[str] | None

METADATA_ONLY = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json"
_PAGE = 500


class Client:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._fence: Fence | None = None
        self._urgent: float | None = None

    def hurried(self, seconds: float) -> Client:
        """The same connection, for reads and writes that skip the queue and give up soon."""
        twin = copy.copy(self)
        twin._urgent = seconds
        return twin

    def fenced(self, fence: Fence) -> Client:
        """The same connection, with every write held back until `fence` lets it through."""
        twin = copy.copy(self)
        twin._fence = fence
        return twin

    async def get(self, resource: Resource, namespace: str, name: str) -> Json | None:
        """None only when the server says that this object does not exist."""
        try:
            found = await self.transport.request(
                "GET", resource.path(namespace, name), urgent=self._urgent
            )
        except ApiError as error:
            if error.names_missing_object:
                return None
            raise
        self.transport.redactor.learn(found)
        return found

    async def pages(
        self,
        resource: Resource,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        size: int | None = None,
    ) -> AsyncIterator[Json]:
        query = selectors(labels, fields) | {"limit": str(size or _PAGE)}
        headers = {"Accept": METADATA_ONLY.format("List")} if metadata_only else None
        seen: set[tuple[str, str]] = set()
        version = None
        while True:
            try:
                page = await self.transport.request(
                    "GET", resource.path(namespace), query=query, headers=headers
                )
            except ApiError as error:
                if error.status != 410 or "continue" not in query:
                    raise
                query = selectors(labels, fields)  # in one piece, which cannot expire
                continue
            if "items" not in page and not _is_whole_list(page, resource):
                raise ApiError(502, f"the list of {resource.plural} came back without items")
            page["items"] = [item for item in page.get("items") or () if _place(item) not in seen]
            # A watch must start from the oldest page, or it would miss changes to that page.
            version = version or page["metadata"].get("resourceVersion")
            page["metadata"]["resourceVersion"] = version
            for item in page["items"]:
                self.complete(resource, item)
            if token := page["metadata"].get("continue"):
                seen.update(map(_place, page["items"]))
            yield page
            if not token:
                return
            query = query | {"continue": token}

    async def list(self, resource: Resource, namespace: str = "", **filters: Any) -> list[Json]:
        pages = self.pages(resource, namespace, **filters)
        return [item async for page in pages for item in page["items"]]

    def complete(self, resource: Resource, item: Json) -> None:
        """Items of a list leave out their type."""
        item["apiVersion"], item["kind"] = resource.api_version, resource.kind
        self.transport.redactor.learn(item)

    async def apply(
        self,
        resource: Resource,
        body: Json,
        *,
        force: bool,
        dry_run: bool = False,
        warnings: Warnings = None,
    ) -> Json:
        query = {"fieldValidation": "Strict", "force": str(force).lower()}
        return await self._write(
            "PATCH", resource, body, body, "apply-patch+yaml", query, dry_run, warnings
        )

    async def patch(
        self,
        resource: Resource,
        target: Json,
        patch: Any,
        *,
        manager: str = FIELD_MANAGER,
        dry_run: bool = False,
        warnings: Warnings = None,
    ) -> Json:
        """A JSON patch when `patch` is a list, else a merge patch."""
        style = "merge-patch+json" if isinstance(patch, dict) else "json-patch+json"
        query = {"fieldManager": manager}
        return await self._write("PATCH", resource, target, patch, style, query, dry_run, warnings)

    async def create(
        self,
        resource: Resource,
        body: Json,
        *,
        dry_run: bool = False,
        warnings: Warnings = None,
    ) -> Json:
        return await self._write("POST", resource, body, body, "json", {}, dry_run, warnings)

    async def update(self, resource: Resource, body: Json, *, strict: bool = False) -> Json:
        query = {"fieldValidation": "Strict"} if strict else {}
        return await self._write("PUT", resource, body, body, "json", query, False)

    async def delete(self, resource: Resource, live: Json, propagation: str) -> None:
        """Deletes this very object as it was read, or fails with 409. Gone counts as done."""
        metadata = live["metadata"]
        options = {
            "propagationPolicy": propagation.capitalize(),
            "preconditions": {name: metadata[name] for name in ("uid", "resourceVersion")},
        }
        path = resource.path(metadata.get("namespace", ""), metadata["name"])
        try:
            await self.transport.request("DELETE", path, body=options, fence=self._fence)
        except ApiError as error:
            if not error.names_missing_object:
                raise

    async def _write(
        self,
        method: str,
        resource: Resource,
        target: Json,
        body: Any,
        style: str,
        query: Mapping[str, str],
        dry_run: bool,
        warnings: Warnings = None,
    ) -> Json:
        metadata = target["metadata"]
        self.transport.redactor.learn(target)
        name = "" if method == "POST" else metadata["name"]
        return await self.transport.request(
            method,
            resource.path(metadata.get("namespace", ""), name),
            query={
                "fieldManager": FIELD_MANAGER,
                **query,
                **({"dryRun": "All"} if dry_run else {}),
            },
            body=body,
            headers={"Content-Type": f"application/{style}"},
            fence=None if dry_run else self._fence,
            urgent=self._urgent,
            warnings=warnings,
        )


def _is_whole_list(page: Json, resource: Resource) -> bool:
    """Some kinds leave `items` out when there are none, as admission policies do in 1.30."""
    version = (page.get("metadata") or {}).get("resourceVersion")
    return page.get("kind") == f"{resource.kind}List" and bool(version)


def _place(item: Json) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]


def selectors(labels: str, fields: str) -> dict[str, str]:
    named = {"labelSelector": labels, "fieldSelector": fields}
    return {name: value for name, value in named.items() if value}


async def for_each(items: Iterable[Item], job: Callable[[Item], Awaitable[Result]]) -> list[Result]:
    """Runs `job` on every item with a few workers, since a task for each costs memory."""
    queued = list(items)
    waiting = iter(enumerate(queued))
    results: dict[int, Result] = {}

    async def work() -> None:
        for index, item in waiting:
            results[index] = await job(item)

    await together(*(work() for _ in range(min(CONCURRENCY, len(queued)))))
    return [results[index] for index in range(len(queued))]
