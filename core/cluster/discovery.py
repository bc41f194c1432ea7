"""Which kinds the server serves. A group that cannot be read is unknown, never empty."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from core.cluster.client import for_each, together
from core.cluster.errors import ApiError
from core.cluster.resources import Resource
from core.cluster.transport import Transport
from core.model.keys import Json

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


class Discovery:
    def __init__(self, resources: list[Resource], unreadable_groups: set[str]) -> None:
        self.unreadable_groups = frozenset(unreadable_groups)
        self._versions: dict[tuple[str, str], dict[str, Resource]] = {}
        for resource in resources:
            versions = self._versions.setdefault((resource.group, resource.kind), {})
            versions.setdefault(resource.version, resource)

    def find(self, group: str, kind: str, version: str | None = None) -> Resource | None:
        """Without a version, the one that the server prefers."""
        versions = self._versions.get((group, kind), {})
        return versions.get(version) if version else next(iter(versions.values()), None)

    def versions(self, group: str, kind: str) -> list[str]:
        return list(self._versions.get((group, kind), ()))

    def preferred(self) -> list[Resource]:
        return [next(iter(versions.values())) for versions in self._versions.values()]

    def without(self, kinds: Collection[tuple[str, str]]) -> Discovery:
        rest = [r for kind, v in self._versions.items() if kind not in kinds for r in v.values()]
        return Discovery(rest, set(self.unreadable_groups))

    def same_as(self, other: Discovery) -> bool:
        return vars(self) == vars(other)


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
    return Discovery(resources, unreadable)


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
