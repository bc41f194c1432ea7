"""Where a kind lives in the API."""

from __future__ import annotations

from dataclasses import dataclass, field
from urllib.parse import quote

from core.model.keys import ObjectKey


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool = True
    has_status: bool = field(default=True, compare=False)
    verbs: frozenset[str] = field(default=frozenset(), compare=False)
    short_names: tuple[str, ...] = field(default=(), compare=False)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str = "", name: str = "") -> str:
        path = f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"
        if namespace and self.namespaced:
            path += f"/namespaces/{_segment(namespace)}"
        path += f"/{self.plural}"
        return f"{path}/{_segment(name)}" if name else path

    def key(self, namespace: str, name: str) -> ObjectKey:
        return ObjectKey(self.group, self.kind, namespace if self.namespaced else "", name)


def _segment(name: str) -> str:
    """A name from Git or an inventory can never point at another path."""
    return quote(name, safe=":") if name.strip(".") else name.replace(".", "%252E")


CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps")
SECRETS = Resource("", "v1", "Secret", "secrets")
PODS = Resource("", "v1", "Pod", "pods")
EVENTS = Resource("", "v1", "Event", "events")
NAMESPACES = Resource("", "v1", "Namespace", "namespaces", namespaced=False)
JOBS = Resource("batch", "v1", "Job", "jobs")
REPLICA_SETS = Resource("apps", "v1", "ReplicaSet", "replicasets")
LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases")
STORAGE_CLASSES = Resource(
    "storage.k8s.io", "v1", "StorageClass", "storageclasses", namespaced=False
)
CRDS = Resource(
    "apiextensions.k8s.io",
    "v1",
    "CustomResourceDefinition",
    "customresourcedefinitions",
    namespaced=False,
)
