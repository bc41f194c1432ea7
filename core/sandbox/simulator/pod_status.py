"""The status that a kubelet reports at each stage of a pod's life."""

from __future__ import annotations

from core.model.keys import Json
from core.sandbox.simulator.api import condition, timestamp


def running(started: float) -> Json:
    return {"running": {"startedAt": timestamp(started)}}


def waiting(reason: str, message: str) -> Json:
    return {"waiting": {"reason": reason, "message": message}}


def terminated(started: float, code: int) -> Json:
    return {
        "terminated": {
            "exitCode": code,
            "reason": {0: "Completed", 128: "StartError", 137: "OOMKilled"}.get(code, "Error"),
            "startedAt": timestamp(started),
            "finishedAt": timestamp(),
        }
    }


def pod_status(
    pod: Json,
    started: float,
    phase: str,
    state: Json,
    *,
    ready: bool = False,
    restarts: int = 0,
    last_state: Json | None = None,
) -> Json:
    """Every container is in `state`, and init containers are done. A pod gets no address."""
    spec = pod["spec"]
    finished = phase in ("Succeeded", "Failed")
    if ready:
        cause: tuple[str, ...] = ()
    elif finished:
        cause = ("PodCompleted" if phase == "Succeeded" else "PodFailed",)
    else:
        names = " ".join(container["name"] for container in spec["containers"])
        cause = ("ContainersNotReady", f"containers with unready status: [{names}]")

    def init_status(container: Json) -> Json:
        is_sidecar = container.get("restartPolicy") == "Always" and not finished
        state = running(started) if is_sidecar else terminated(started, 0)
        return _container_status(pod, container, state, ready=True)

    return {
        "phase": phase,
        "observedGeneration": pod["metadata"].get("generation"),
        "hostIP": "127.0.0.1",
        "hostIPs": [{"ip": "127.0.0.1"}],
        "startTime": timestamp(started),
        "conditions": [
            condition("PodScheduled", True),
            condition("PodReadyToStartContainers", not finished),
            condition("Initialized", True),
            condition("ContainersReady", ready, *cause),
            condition("Ready", ready, *cause),
            *(condition(gate["conditionType"], ready) for gate in spec.get("readinessGates", [])),
        ],
        "initContainerStatuses": [init_status(each) for each in spec.get("initContainers", [])],
        "containerStatuses": [
            _container_status(pod, container, state, ready)
            | {"restartCount": restarts, "lastState": last_state or {}}
            for container in spec["containers"]
        ],
    }


def _container_status(pod: Json, container: Json, state: Json, ready: bool) -> Json:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "containerID": f"simulated://{pod['metadata']['uid']}-{container['name']}",
        "ready": ready,
        "started": "running" in state,
        "restartCount": 0,
        "state": state,
    }
