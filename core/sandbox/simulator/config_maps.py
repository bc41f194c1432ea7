"""A pod does not start without the ConfigMaps that it needs.

A missing Secret holds no pod: operators and people make most of them, and a sandbox has neither.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from core.model.keys import Json, dig
from core.sandbox.simulator.api import Api


class Missing(NamedTuple):
    is_volume: bool  # or else it is for a variable
    message: str


async def first_missing(api: Api, pod: Json) -> Missing | None:
    folder = f"/api/v1/namespaces/{pod['metadata']['namespace']}/configmaps"
    for is_volume, reference in _references(pod["spec"]):
        if not reference or reference.get("optional"):
            continue
        name, key = reference.get("name"), reference.get("key")
        if (found := await api.send("GET", f"{folder}/{name}")) is None:
            return Missing(is_volume, f'configmap "{name}" not found')
        if key and key not in (found.get("data") or ()):
            return Missing(is_volume, f"couldn't find key {key} in ConfigMap {name}")
    return None


def _references(spec: Json) -> Iterator[tuple[bool, Json | None]]:
    containers = [*spec.get("initContainers", ()), *spec["containers"]]
    mounted = {mount["name"] for each in containers for mount in each.get("volumeMounts", ())}
    for volume in spec.get("volumes", ()):
        if volume["name"] in mounted and not volume["name"].startswith("kube-api-access-"):
            for source in (volume, *(dig(volume, "projected", "sources") or ())):
                yield True, source.get("configMap")
    for container in containers:
        for source in container.get("envFrom", ()):
            yield False, source.get("configMapRef")
        for variable in container.get("env", ()):
            yield False, dig(variable, "valueFrom", "configMapKeyRef")
