"""What a task does beyond its own fields."""

from __future__ import annotations

from core.jenkins.recreation import credentials_warnings, recreation_warnings, upgrade_warnings
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CLAIM, CRD, JENKINS, JOB, NAMESPACE, SECRET, SERVICE, VOLUME, WORKLOADS
from core.model.text import counted
from core.plan.values import Task


def pod_count(live: Json) -> int:
    if live["kind"] == "DaemonSet":
        return int(dig(live, "status", "desiredNumberScheduled") or 0)
    if live["kind"] == "Job":
        return sum(dig(live, "status", state) or 0 for state in ("active", "succeeded", "failed"))
    return int(dig(live, "spec", "replicas") or 0)


def update_impact(task: Task, live: Json, after: Json) -> tuple[str, ...]:
    kind = task.key.group_kind
    if kind == JENKINS:
        return recreation_warnings(live, after)
    if kind == SECRET:
        return credentials_warnings(task.key.name, [change.path for change in task.changes])
    if kind in WORKLOADS:
        return (*_rollout_impact(live, after), *upgrade_warnings(live, after))
    return ()


def _rollout_impact(live: Json, after: Json) -> tuple[str, ...]:
    impact = []
    old, new = dig(live, "spec", "replicas"), dig(after, "spec", "replicas")
    if dig(live, "spec", "template") != dig(after, "spec", "template"):
        pods = counted(new if isinstance(new, int) else pod_count(live), "pod")
        if dig(after, "spec", "paused"):
            impact.append(f"rolls {pods} once it is resumed")
        elif dig(after, "spec", "updateStrategy", "type") == "OnDelete":
            impact.append(f"changes {pods} as each is deleted")
        elif dig(after, "spec", "strategy", "type") == "Recreate":
            impact.append(f"rolls {pods}, all stopped first")
        else:
            impact.append(f"rolls {pods}")
    if old != new:
        impact.append(f"scales from {old} to {new}")
        policy = dig(after, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
        if policy == "Delete" and isinstance(old, int) and isinstance(new, int) and new < old:
            impact.append(f"deletes the claims of {counted(old - new, 'pod')}, and their data")
    return tuple(impact)


def delete_impact(key: ObjectKey, live: Json, propagation: str) -> tuple[str, ...]:
    kind = key.group_kind
    if kind in WORKLOADS or kind in (JOB, ("apps", "ReplicaSet")):
        pods = counted(pod_count(live), "pod")
        impact = [f"leaves {pods} behind" if propagation == "orphan" else f"takes {pods} with it"]
        if dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
            impact.append("deletes its claims and their data")
        return tuple(impact)
    if kind == ("batch", "CronJob") and propagation != "orphan":
        return ("takes its Jobs with it",)
    if kind in (CLAIM, VOLUME):
        size = dig(live, "status", "capacity", "storage") or dig(
            live, "spec", "capacity", "storage"
        )
        return (f"may destroy {size} of data",) if size else ()
    if kind == NAMESPACE:
        return ("takes all that is left in it",)
    if kind == CRD:
        return (f"removes the kind {dig(live, 'spec', 'names', 'kind')} from the cluster",)
    if kind == JENKINS:
        return ("takes the controller and its home folder with it",)
    if kind == SERVICE and dig(live, "spec", "type") == "LoadBalancer":
        return ("gives up its load balancer and address",)
    return ()


def admission_impact(rewritten: tuple[str, ...]) -> tuple[str, ...]:
    """Of a creation, which has no changes to show these fields in."""
    return (f"admission rewrites {', '.join(rewritten)}",) if rewritten else ()
