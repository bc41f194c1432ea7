"""Where the official Helm chart keeps things."""

from __future__ import annotations

from typing import NamedTuple

from core.jenkins.custom_resource import maps_in
from core.model.keys import Json, dig


class SecretKey(NamedTuple):
    secret: str
    key: str


def admin_keys(stateful_set: Json) -> tuple[SecretKey, SecretKey]:
    """The administrator's name and password. An existing Secret shows in the pod's volume."""
    name = stateful_set["metadata"]["name"]
    by_path = {
        "chart-admin-username": SecretKey(name, "jenkins-admin-user"),
        "chart-admin-password": SecretKey(name, "jenkins-admin-password"),
    }
    for volume in maps_in(dig(stateful_set, "spec", "template", "spec", "volumes")):
        if volume["name"] == "jenkins-secrets":
            for source in maps_in(dig(volume, "projected", "sources")):
                for item in maps_in(dig(source, "secret", "items")):
                    by_path[item["path"]] = SecretKey(source["secret"].get("name", ""), item["key"])
    return by_path["chart-admin-username"], by_path["chart-admin-password"]


def listed_plugins(lines: list[str]) -> list[tuple[str, str]]:
    """Reads `name` and `name:version`. A version that is no pin becomes empty."""
    plugins = []
    for line in lines:
        name, version, *_ = (part.strip() for part in (line.partition("#")[0] + ":").split(":"))
        floating = version in ("latest", "experimental") or version.startswith("incrementals;")
        if name:
            plugins.append((name, "" if floating else version))
    return plugins
