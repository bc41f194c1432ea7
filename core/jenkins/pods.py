"""What a controller's pod and its events say."""

from __future__ import annotations

from core.jenkins.custom_resource import HTTP_PORT, MASTER
from core.model.keys import Json, dig, maps_at
from core.model.times import created_at, parse_time


def is_ready(pod: Json) -> bool:
    ready = {s["name"] for s in maps_at(pod, "status", "containerStatuses") if s.get("ready")}
    running = dig(pod, "status", "phase") == "Running"
    return running and all(container["name"] in ready for container in pod["spec"]["containers"])


def ready_at(pod: Json) -> float:
    conditions = {c["type"]: c for c in maps_at(pod, "status", "conditions")}
    return parse_time(dig(conditions, "Ready", "lastTransitionTime")) or created_at(pod)


def jenkins_container(pod: Json) -> Json:
    containers: list[Json] = pod["spec"]["containers"]
    return next((c for c in containers if c["name"] in (MASTER, "jenkins")), containers[0])


def http_port(pod: Json) -> int:
    ports = {p.get("name"): p["containerPort"] for p in jenkins_container(pod).get("ports") or ()}
    return int(ports.get("http", HTTP_PORT))


def stopped_containers(pod: Json) -> list[tuple[str, Json]]:
    """Each container that ended and should not have, with how it ended."""
    stopped = []
    for group in ("initContainerStatuses", "containerStatuses"):
        for status in maps_at(pod, "status", group):
            ending = dig(status, "state", "terminated")
            if dig(status, "state", "waiting", "reason") == "CrashLoopBackOff":
                ending = dig(status, "lastState", "terminated") or {"reason": "CrashLoopBackOff"}
            if ending is not None and (group == "containerStatuses" or ending.get("exitCode") != 0):
                stopped.append((status["name"], ending))
    return stopped
