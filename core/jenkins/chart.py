"""Where the official Helm chart keeps things."""

from __future__ import annotations

from typing import NamedTuple

from core.model.keys import Json, labels_of, maps_at

_NAME, _COMPONENT = "app.kubernetes.io/name", "app.kubernetes.io/component"
# The values nameOverride and controller.componentName each change one of the two labels.
SELECTORS = (
    f"{_COMPONENT}=jenkins-controller",
    f"{_NAME}=jenkins,{_COMPONENT},{_COMPONENT}!=jenkins-controller",
)


class SecretKey(NamedTuple):
    secret: str
    key: str


def is_controller(stateful_set: Json) -> bool:
    """For one that SELECTORS found. With one of the two labels, it must look like the chart's."""
    containers = maps_at(stateful_set, "spec", "template", "spec", "containers")
    labelled = {_NAME: "jenkins", _COMPONENT: "jenkins-controller"}.items()
    return labelled <= labels_of(stateful_set).items() or any(
        container["name"] == "jenkins" for container in containers
    )


def admin_keys(stateful_set: Json) -> tuple[SecretKey, SecretKey]:
    """The administrator's name and password. An existing Secret shows in the pod's volume."""
    name, mounted = stateful_set["metadata"]["name"], _mounted_keys(stateful_set)
    return (
        mounted.get("chart-admin-username", SecretKey(name, "jenkins-admin-user")),
        mounted.get("chart-admin-password", SecretKey(name, "jenkins-admin-password")),
    )


def mounts_admin(stateful_set: Json) -> bool:
    """False with `controller.admin.createSecret: false`, when the pod needs no such Secret."""
    return "chart-admin-password" in _mounted_keys(stateful_set)


def _mounted_keys(stateful_set: Json) -> dict[str, SecretKey]:
    return {
        item["path"]: SecretKey(source["secret"].get("name", ""), item["key"])
        for volume in maps_at(stateful_set, "spec", "template", "spec", "volumes")
        if volume["name"] == "jenkins-secrets"
        for source in maps_at(volume, "projected", "sources")
        for item in maps_at(source, "secret", "items")
    }


def listed_plugins(lines: list[str]) -> list[tuple[str, str]]:
    """Reads `name` and `name:version`. A version that is no pin becomes empty."""
    plugins = []
    for line in lines:
        name, version, *_ = (part.strip() for part in (line.partition("#")[0] + ":").split(":"))
        floating = version in ("latest", "experimental") or version.startswith("incrementals;")
        if name:
            plugins.append((name, "" if floating else version))
    return plugins
