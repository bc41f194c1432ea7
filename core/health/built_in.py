"""The health of Kubernetes' own kinds, and of the Workflows that serve as hooks."""

from __future__ import annotations

from collections.abc import Callable

from core.health.pods import pod_health
from core.health.status import condition_of, conditions_of, is_behind, said
from core.health.values import HEALTHY, UNSEEN, Health, HealthState, degraded, progressing
from core.model.keys import Json, dig
from core.model.kinds import CLAIM, CRD, DAEMON_SET, JOB, POD, STATEFUL_SET

WORKFLOW = ("argoproj.io", "Workflow")


def _rollout(wanted: int, updated: int, ready: int, total: int) -> Health:
    if updated < wanted and total > updated:
        return progressing(f"{updated} of {wanted} updated, {ready} ready")
    if ready < wanted or updated < wanted:
        return progressing(f"{ready} of {wanted} ready")
    if total > wanted:
        return progressing(f"{total - wanted} old still running")
    return Health(HealthState.HEALTHY, f"{ready} of {wanted} ready")


def deployment_health(live: Json, status: Json, age: float) -> Health:
    """`age` is the time since its spec changed."""
    if live["spec"].get("paused"):
        return Health(HealthState.SUSPENDED, "paused")
    if "observedGeneration" not in status:
        return progressing("its controller has not seen it yet")
    counts = (status.get(name, 0) for name in ("updatedReplicas", "availableReplicas", "replicas"))
    rollout = _rollout(live["spec"].get("replicas", 1), *counts)
    overdue = dig(condition_of(status, "Progressing", None), "reason") == "ProgressDeadlineExceeded"
    # The controller carries that condition into the next rollout, which has a deadline of its own.
    if overdue and age > live["spec"].get("progressDeadlineSeconds", 600) + 1:
        return degraded(f"ProgressDeadlineExceeded: {rollout.message}")
    if not rollout.settled and (failure := condition_of(status, "ReplicaFailure")):
        return progressing(f"{rollout.message}; {said(failure)}")
    return rollout


def _stateful_set(live: Json, status: Json) -> Health:
    if "observedGeneration" not in status:
        return progressing("its controller has not seen it yet")
    wanted, strategy = live["spec"].get("replicas", 1), live["spec"].get("updateStrategy", {})
    spared = wanted if strategy.get("type") == "OnDelete" else 0
    spared += dig(strategy, "rollingUpdate", "partition") or 0
    updated = min(wanted, status.get("updatedReplicas", 0) + spared)
    ready = "availableReplicas" if live["spec"].get("minReadySeconds") else "readyReplicas"
    return _rollout(wanted, updated, status.get(ready, 0), status.get("replicas", 0))


def _daemon_set(live: Json, status: Json) -> Health:
    if "observedGeneration" not in status:
        return progressing("its controller has not seen it yet")
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        return HEALTHY
    names = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    return _rollout(*(status.get(name, 0) for name in (*names, "currentNumberScheduled")))


def _replica_set(live: Json, status: Json) -> Health:
    if failure := condition_of(status, "ReplicaFailure"):
        return degraded(said(failure), may_recover=True)
    wanted = live["spec"].get("replicas", 1)
    return _rollout(wanted, wanted, status.get("availableReplicas", 0), wanted)


def _job(live: Json, status: Json) -> Health:
    if failure := condition_of(status, "Failed"):
        return degraded(said(failure))
    if condition_of(status, "Complete"):
        return Health(HealthState.HEALTHY, "complete")
    if live["spec"].get("suspend"):
        return Health(HealthState.SUSPENDED, "suspended")
    return progressing(
        f"{status.get('succeeded', 0)} of {live['spec'].get('completions', 1)} complete"
    )


def _addressed(live: Json, status: Json) -> Health:
    if live["kind"] == "Service" and dig(live, "spec", "type") != "LoadBalancer":
        return HEALTHY
    return HEALTHY if dig(status, "loadBalancer", "ingress") else progressing("no address yet")


def _claim(live: Json, status: Json) -> Health:
    if status.get("phase") == "Lost":
        return degraded("its volume is lost")
    return HEALTHY if status.get("phase") == "Bound" else progressing("not bound to a volume yet")


def _api_service(live: Json, status: Json) -> Health:
    if condition_of(status, "Available"):
        return HEALTHY
    return progressing(said(condition_of(status, "Available", None) or {"reason": "not available"}))


def _definition(live: Json, status: Json) -> Health:
    if refused := condition_of(status, "NamesAccepted", "False"):
        return UNSEEN if is_behind(live, refused) else degraded(said(refused))
    return HEALTHY if condition_of(status, "Established") else progressing("not established yet")


def _autoscaler(live: Json, status: Json) -> Health:
    failures = ("FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")
    for condition in conditions_of(status):
        if condition.get("reason") in failures:
            return degraded(said(condition), may_recover=True)  # as until metrics arrive
        if (
            condition.get("type") in ("AbleToScale", "ScalingLimited")
            and condition["status"] == "True"
        ):
            return HEALTHY
    # Version 1 of the API has no conditions.
    if live["apiVersion"] == "autoscaling/v1" and (
        status.get("currentReplicas") or status.get("desiredReplicas")
    ):
        return HEALTHY
    return progressing("it has not read its target yet")


def _workflow(live: Json, status: Json) -> Health:
    phase = str(status.get("phase") or "Pending")
    if phase in ("Failed", "Error"):
        return degraded(str(status.get("message") or phase))
    return HEALTHY if phase == "Succeeded" else progressing(phase.lower())


def _cron_job(live: Json, status: Json) -> Health:
    return Health(HealthState.SUSPENDED, "suspended") if live["spec"].get("suspend") else HEALTHY


BUILT_IN_RULES: dict[tuple[str, str], Callable[[Json, Json], Health]] = {
    STATEFUL_SET: _stateful_set,
    DAEMON_SET: _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("", "ReplicationController"): _replica_set,
    JOB: _job,
    ("batch", "CronJob"): _cron_job,
    POD: pod_health,
    ("", "Service"): _addressed,
    ("networking.k8s.io", "Ingress"): _addressed,
    CLAIM: _claim,
    ("apiregistration.k8s.io", "APIService"): _api_service,
    CRD: _definition,
    ("autoscaling", "HorizontalPodAutoscaler"): _autoscaler,
    WORKFLOW: _workflow,
    ("policy", "PodDisruptionBudget"): lambda live, status: HEALTHY,
}
