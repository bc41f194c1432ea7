"""The health of a pod, and what is wrong with one."""

from __future__ import annotations

from core.health.status import condition_of, said
from core.health.values import Health, HealthState, degraded, progressing
from core.model.keys import Json, dig
from core.model.kinds import container_states, is_terminating


def _should_stay_up(pod: Json, container: Json) -> bool:
    is_main = container in (dig(pod, "status", "containerStatuses") or ())
    is_running = dig(pod, "status", "phase") == "Running" and not is_terminating(pod)
    return is_main and is_running and dig(pod, "spec", "restartPolicy") == "Always"


def pod_trouble(pod: Json) -> str | None:
    """The reason that `kubectl get pods` would show, when it is not a good one."""
    for container in container_states(pod):
        reason = dig(container, "state", "waiting", "reason")
        if reason and reason not in ("ContainerCreating", "PodInitializing"):
            return str(reason)
        code = dig(container, "state", "terminated", "exitCode")
        # Between two restarts, a kubelet may go on reporting how the container ended.
        if code or (code == 0 and _should_stay_up(pod, container)):
            return f"container {container['name']} ended with exit code {code}"
    status = pod.get("status") or {}
    if unscheduled := condition_of(status, "PodScheduled", "False"):
        return said(unscheduled)
    return said(status) if status.get("reason") else None


def pod_health(live: Json, status: Json) -> Health:
    phase, trouble = status.get("phase", "Pending"), pod_trouble(live) or ""
    always = live["spec"].get("restartPolicy") == "Always"
    if phase == "Succeeded":
        return Health(HealthState.HEALTHY, "complete")
    if phase == "Failed":
        return degraded(trouble or "failed")
    if always and (trouble.startswith("Err") or trouble.endswith(("Error", "BackOff"))):
        return degraded(trouble)
    if phase == "Running" and always:
        if condition_of(status, "Ready"):
            return Health(HealthState.HEALTHY, "ready")
        if any(dig(each, "lastState", "terminated") for each in container_states(live)):
            return degraded(trouble or "not ready after a restart")
        return progressing(trouble or "running, not ready")
    if phase in ("Running", "Pending"):
        return progressing(trouble or phase.lower())
    return Health(HealthState.UNKNOWN, "its node does not report")
