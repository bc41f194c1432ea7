"""The ConfigMaps and Secrets that Flux's objects read: from Git if it has them, else live."""

from __future__ import annotations

import base64
from urllib.parse import quote

from core.build.declared.fields import Unusable
from core.build.helm_release import ClusterView
from core.build.values import Build
from core.model.keys import Json
from core.model.structs import replace
from core.projects.values import DataSource


def data_of(body: Json) -> dict[str, str]:
    try:
        data = {key: str(text or "") for key, text in (body.get("data") or {}).items()}
        if body.get("kind") == "Secret":
            data = {key: base64.b64decode(text).decode() for key, text in data.items()}
        return data | {key: str(text) for key, text in (body.get("stringData") or {}).items()}
    except (ValueError, AttributeError):
        raise Unusable(f"the data of a {body.get('kind')} that it reads is not text") from None


class ClusterData:
    def __init__(self, cluster: ClusterView | None) -> None:
        self._cluster = cluster
        self._seen: dict[DataSource, dict[str, str] | None] = {}

    def read(self, source: DataSource) -> dict[str, str] | None:
        """None when it cannot be known here."""
        if not source.is_read_live:
            return source.data
        if self._cluster is None:
            return source.data if source.seen is None else source.seen
        data = self._seen[source] = _live(source, self._cluster)
        data = source.data if data is None else data
        if data is None and not source.optional:
            raise Unusable(f"{source} is neither in Git nor in the cluster")
        return data or {}

    def bound(self, build: Build) -> Build:
        """The build holds for as long as what was read stays the same."""

        def still_holds(view: ClusterView) -> bool:
            same = all(_live(source, view) == data for source, data in self._seen.items())
            return same and (build.still_holds is None or build.still_holds(view))

        return replace(build, still_holds=still_holds)


def _live(source: DataSource, cluster: ClusterView) -> dict[str, str] | None:
    namespace, name = (quote(part, safe="") for part in (source.namespace, source.name))
    found = cluster.get(f"/api/v1/namespaces/{namespace}/{source.kind.lower()}s/{name}")
    return None if found is None else data_of(found | {"kind": source.kind})
