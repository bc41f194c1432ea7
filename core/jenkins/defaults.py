"""What the operator writes into a resource, and the API server into a pod, where it is silent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from core.jenkins.jenkins_opts import env_entry
from core.model.keys import Json, dig, maps_at

_JAVA_OPTS = (
    "-XX:MinRAMPercentage=50.0 -XX:MaxRAMPercentage=80.0 "
    "-Djenkins.install.runSetupWizard=false -Djava.awt.headless=true"
)
_PROBE_FIELDS = ("periodSeconds", "timeoutSeconds", "successThreshold", "failureThreshold")
_VOLUMES_WITH_MODE = ("configMap", "secret", "projected", "downwardAPI")
# Last steps of the fields that the API server fills in.
SERVER_DEFAULTED = frozenset({*_PROBE_FIELDS, "defaultMode", "protocol", "scheme", "apiVersion"})


def _stock_command(command: Any) -> bool:
    # The path of tini differs between versions.
    start = "/var/jenkins/scripts/init.sh && exec "
    return isinstance(command, list) and len(command) == 3 and str(command[2]).startswith(start)


def _stock_probe(*timings: int) -> Callable[[Any], bool]:
    fields = ("initialDelaySeconds", "timeoutSeconds", "failureThreshold")
    return lambda probe: (
        dig(probe, "httpGet", "port") == "http"
        and tuple(probe.get(field) for field in fields) == timings
    )


_STOCK: dict[str, Callable[[Any], bool]] = {
    "command": _stock_command,
    "readinessProbe": _stock_probe(60, 1, 10),
    "livenessProbe": _stock_probe(80, 5, 12),
}


def _resources(cpu: str, memory: str, cpu_limit: str, memory_limit: str) -> Json:
    return {
        "requests": {"cpu": cpu, "memory": memory},
        "limits": {"cpu": cpu_limit, "memory": memory_limit},
    }


def with_operator_defaults(containers: list[Json], present: list[Json]) -> list[Json]:
    """The containers once the operator has put back the defaults that `present` runs with.

    An apply replaces the whole list, so it wipes those defaults for a moment.
    """
    filled = []
    for index, container in enumerate(containers):
        before = next((c for c in present if c.get("name") == container.get("name")), {})
        stock: Json = {}
        if before.get("imagePullPolicy") == "Always":
            stock["imagePullPolicy"] = "Always"
        if index == 0:
            stock |= {
                field: before[field] for field, test in _STOCK.items() if test(before.get(field))
            }
            stock["image"] = before.get("image")
            java = env_entry(before, "JAVA_OPTS")
            if java.get("value") == _JAVA_OPTS and not env_entry(container, "JAVA_OPTS"):
                container = container | {"env": [*container["env"], java]}
        if before.get("resources"):
            sizes = ("50m", "50Mi", "100m", "100Mi") if index else ("1", "500Mi", "1500m", "3Gi")
            stock["resources"] = _resources(*sizes)
        filled.append(container | {k: v for k, v in stock.items() if not container.get(k)})
    return filled


def omitted_server_defaults(pod: Json) -> Iterator[str]:
    """Fields that the API server will add to this pod, which then differs from its resource."""
    for volume in pod["spec"]["volumes"]:
        for source in _VOLUMES_WITH_MODE:
            if isinstance(volume.get(source), dict) and "defaultMode" not in volume[source]:
                yield f"volumes[{volume.get('name')}].{source}.defaultMode"
    for container in pod["spec"]["containers"]:
        place = f"containers[{container.get('name')}]"
        for name in ("livenessProbe", "readinessProbe"):
            if isinstance(probe := container.get(name), dict):
                yield from (f"{place}.{name}.{f}" for f in _PROBE_FIELDS if not probe.get(f))
                if probe.get("httpGet") and not dig(probe, "httpGet", "scheme"):
                    yield f"{place}.{name}.httpGet.scheme"
        for index, port in enumerate(maps_at(container, "ports")):
            if not port.get("protocol"):
                yield f"{place}.ports[{index}].protocol"
        for entry in container["env"]:
            reference = dig(entry, "valueFrom", "fieldRef")
            if reference and not dig(reference, "apiVersion"):
                yield f"{place}.env[{entry.get('name')}].valueFrom.fieldRef.apiVersion"
