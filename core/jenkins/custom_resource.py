"""The operator's Jenkins resource, and the names and rules that follow from it."""

from __future__ import annotations

import re
from typing import Any

from msgspec import Struct

from core.model.keys import Json, ObjectKey, annotations_of, dig, map_at, maps_at
from core.model.times import parse_time, spec_changed_at

MASTER = "jenkins-master"
HTTP_PORT = 8080
AGENT_PORT = 50000
Version = tuple[int, ...]


def parse_version(text: object) -> Version | None:
    found = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})\.([0-9]{1,4})", str(text))
    return tuple(map(int, found.groups())) if found else None


class JenkinsResource(Struct, frozen=True):
    body: Json

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def spec(self) -> Json:
        return map_at(self.body, "spec")

    @property
    def master(self) -> Json:
        return map_at(self.spec, "master")

    @property
    def status(self) -> Json:
        return map_at(self.body, "status")

    @property
    def containers(self) -> list[Json]:
        listed = maps_at(self.master, "containers") or [{"name": MASTER}]
        return [container | {"env": maps_at(container, "env")} for container in listed]

    @property
    def labels(self) -> dict[str, str]:
        return {"app": "jenkins-operator", "jenkins-cr": self.name}

    @property
    def watch_labels(self) -> dict[str, str]:
        return self.labels | {"watch": "true"}

    @property
    def pod_name(self) -> str:
        return f"jenkins-{self.name}"

    def named(self, part: str = "") -> str:
        """The name of an object that the operator makes, such as its "credentials"."""
        return "-".join(filter(None, ("jenkins-operator", part, self.name)))

    @property
    def config_maps(self) -> list[str]:
        return [self.named(p) for p in ("scripts", "init-configuration", "base-configuration")]

    @property
    def extra_bindings(self) -> list[str]:
        return [
            f"{self.named()}-{'cr' if role.get('kind') == 'ClusterRole' else 'r'}-"
            f"{role.get('name')}"
            for role in maps_at(self.spec, "roles")
        ]

    def secret_of(self, section: str) -> str:
        return str(dig(self.spec, section, "secret", "name") or "")

    @property
    def watched(self) -> list[ObjectKey]:
        """The user's Secrets and ConfigMaps that configure Jenkins."""
        namespace = self.body["metadata"].get("namespace", "")
        named: list[tuple[str, Any]] = []
        for section in ("groovyScripts", "configurationAsCode"):
            named.append(("Secret", self.secret_of(section)))
            listed = maps_at(self.spec, section, "configurations")
            named += [("ConfigMap", entry.get("name")) for entry in listed]
        keys = (ObjectKey("", kind, namespace, str(name)) for kind, name in named if name)
        return list(dict.fromkeys(keys))

    @property
    def strategy(self) -> str:
        return str(dig(self.spec, "jenkinsAPISettings", "authorizationStrategy") or "createUser")

    @property
    def plugins(self) -> list[tuple[str, str]]:
        listed = maps_at(self.master, "basePlugins") + maps_at(self.master, "plugins")
        return [(str(plugin.get("name")), str(plugin.get("version") or "")) for plugin in listed]

    @property
    def skips_plugins(self) -> bool:
        return self.master.get("skipPlugins") is True and not self.older_than(0, 9, 0)

    @property
    def uses_deployment(self) -> bool:
        wanted = annotations_of(self.body).get("jenkins.io/use-deployment") == "true"
        return wanted and not self.older_than(0, 5, 0)

    @property
    def version(self) -> Version | None:
        return parse_version(self.status.get("operatorVersion"))

    def older_than(self, *version: int) -> bool:
        """An unknown version counts as the current one."""
        return self.version is not None and self.version < version

    @property
    def provisioned_at(self) -> float | None:
        return parse_time(self.status.get("provisionStartTime"))

    @property
    def changed_at(self) -> float:
        return spec_changed_at(self.body)
