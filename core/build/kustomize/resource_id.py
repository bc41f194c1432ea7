"""How kustomize names kinds and objects. Unlike a cluster, it counts the version."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from core.build.kustomize.setting import Setting

CLUSTER_SCOPE = "_non_namespaceable_"


class Gvk(NamedTuple):
    group: str = ""
    version: str = ""
    kind: str = ""

    @classmethod
    def from_setting(cls, setting: Setting) -> Gvk:
        return cls(setting["group"].text, setting["version"].text, setting["kind"].text)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def sort_text(self) -> str:
        return f"{self.group or '~G'}_{self.version or '~V'}_{self.kind or '~K'}"

    def selects(self, other: Gvk) -> bool:
        """An empty part matches anything."""
        return (
            (not self.kind or self.kind == other.kind)
            and (not self.group or self.group == other.group)
            and (not self.version or self.version == other.version)
        )


@lru_cache(maxsize=1024)
def gvk_of(api_version: str, kind: str) -> Gvk:
    group, slash, version = api_version.partition("/")
    return Gvk(group, version, kind) if slash else Gvk("", group, kind)


class ResourceId(NamedTuple):
    gvk: Gvk
    name: str
    scope: str  # the namespace, "default" for none, or CLUSTER_SCOPE

    def __str__(self) -> str:
        prefix = "" if self.scope in ("default", CLUSTER_SCOPE) else f"{self.scope}/"
        return f"{self.gvk.kind} {prefix}{self.name}"
