"""Asks which kinds are served. A group that cannot be read is unknown, never empty."""

from __future__ import annotations

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from core.cluster.client import for_each
from core.cluster.errors import ApiError
from core.cluster.transport import Transport
from core.cluster.values import Discovery
from core.concurrency import together
from core.model.keys import Json
from core.model.resources import Resource

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)
# Every project keeps the answer that it was planned with, so equal answers are one object.
_latest: WeakKeyDictionary[Transport, Discovery] = WeakKeyDictionary()


async def discover(transport: Transport) -> Discovery:
    headers = {"Accept": f"{_AGGREGATED},application/json"}
    roots = await together(
        *(transport.request("GET", path, headers=headers) for path in ("/api", "/apis"))
    )
    resources: list[Resource] = []
    unreadable: set[str] = set()
    for root in roots:
        if root.get("kind") == "APIGroupDiscoveryList":
            resources += _aggregated(root, unreadable)
        elif root.get("kind") in ("APIVersions", "APIGroupList"):
            resources += await _group_by_group(transport, root, unreadable)
        else:
            raise ApiError(502, "the server's list of APIs cannot be read")
    found = Discovery(resources, unreadable)
    if not (transport in _latest and _latest[transport].same_as(found)):
        _latest[transport] = found
    return _latest[transport]


def _aggregated(root: Json, unreadable: set[str]) -> Iterator[Resource]:
    for item in root.get("items") or ():
        group = item.get("metadata", {}).get("name", "")
        for version in item.get("versions") or ():
            if version.get("freshness") == "Stale":
                unreadable.add(group)
                continue
            for entry in version.get("resources") or ():
                if kind := (entry.get("responseKind") or {}).get("kind"):
                    yield Resource(
                        group,
                        version["version"],
                        kind,
                        entry["resource"],
                        entry["scope"] == "Namespaced",
                        any(s["subresource"] == "status" for s in entry.get("subresources") or ()),
                        frozenset(entry.get("verbs") or ()),
                        tuple(entry.get("shortNames") or ()),
                    )


async def _group_by_group(transport: Transport, root: Json, unreadable: set[str]) -> list[Resource]:
    """For servers older than 1.27, and proxies that drop the Accept header."""

    async def read(group_version: tuple[str, str]) -> list[Resource]:
        group, version = group_version
        try:
            reply = await transport.request(
                "GET", f"/apis/{group}/{version}" if group else f"/api/{version}"
            )
        except ApiError:
            unreadable.add(group)
            return []
        entries = {entry["name"]: entry for entry in reply.get("resources") or ()}
        return [
            Resource(
                group,
                version,
                entry["kind"],
                name,
                entry["namespaced"],
                f"{name}/status" in entries,
                frozenset(entry.get("verbs") or ()),
                tuple(entry.get("shortNames") or ()),
            )
            for name, entry in entries.items()
            if "/" not in name
        ]

    wanted = [("", version) for version in root.get("versions") or ()]
    wanted += [(g["name"], v["version"]) for g in root.get("groups") or () for v in g["versions"]]
    return [resource for found in await for_each(wanted, read) for resource in found]
