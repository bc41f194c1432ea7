"""A container without a probe is Ready from its start, so only time shows that it stays up."""

from __future__ import annotations

from collections.abc import Iterable

from core.health.status import status_written_at
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import POD, WORKLOADS, uid_of
from core.model.times import parse_time

SETTLE_SECONDS = 5.0
# Each crash changes a workload's count of ready pods. A status this old has therefore seen none.
_QUIET_SECONDS = 2 * SETTLE_SECONDS
RUN_PODS = (*WORKLOADS, POD, ("apps", "ReplicaSet"), ("argoproj.io", "Rollout"))


def may_be_new(live: Json, now: float) -> bool:
    """Whether a healthy object's pods must be asked how long they have been up."""
    kind = ObjectKey.of(live).group_kind
    if kind not in RUN_PODS or dig(live, "spec", "replicas") == 0:
        return False
    spec = live["spec"] if kind == POD else dig(live, "spec", "template", "spec")
    idle = dig(live, "status", "desiredNumberScheduled") == 0
    return bool(_unprobed(spec)) and not idle and now < status_written_at(live) + _QUIET_SECONDS


def settles_at(live: Json, pods: Iterable[Json], now: float) -> float:
    """When its youngest container will have stayed up. Without pods to go by, its status tells."""
    starts = [start for pod in pods if _runs_for(pod, live) for start in _starts(pod, now)]
    # Times are cut down to whole seconds.
    return max(starts, default=status_written_at(live)) + 1 + SETTLE_SECONDS


def _unprobed(pod_spec: Json | None) -> set[str]:
    if dig(pod_spec, "restartPolicy") not in (None, "Always"):
        return set()
    return {
        container.get("name")
        for container in dig(pod_spec, "containers") or ()
        if not container.keys() & {"readinessProbe", "startupProbe"}
    }


def _runs_for(pod: Json, live: Json) -> bool:
    """A selector may match other workloads' pods too, and evicted ones."""
    owners = pod["metadata"].get("ownerReferences") or ()
    return dig(pod, "status", "phase") not in ("Succeeded", "Failed") and (
        uid_of(live) in (uid_of(pod), *(owner["uid"] for owner in owners))
        or any(
            (owner["kind"], owner["name"].rpartition("-")[0])
            == ("ReplicaSet", live["metadata"]["name"])
            for owner in owners
        )
    )


def _starts(pod: Json, now: float) -> Iterable[float]:
    """A node's clock may be behind the API server's, which dated the pod."""
    created = parse_time(pod["metadata"]["creationTimestamp"]) or now
    states = {each["name"]: each for each in dig(pod, "status", "containerStatuses") or ()}
    for name in _unprobed(pod["spec"]):
        started = parse_time(dig(states.get(name), "state", "running", "startedAt"))
        yield min(max(started or now, created), now)
