"""Reads health from an object's status: by the config's rule, ours, or common conventions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from core.config.values import HealthRule, HealthTest
from core.health.bundled import UNSEEN, bundled_rule
from core.health.conventions import by_conventions
from core.health.status import (
    condition_of,
    conditions_of,
    has_report,
    is_behind,
    names_generation,
    predates_change,
    said,
    status_of,
)
from core.health.uptime import SETTLE_SECONDS
from core.health.values import HEALTHY, Health, HealthState
from core.model.keys import Json, ObjectKey, dig, pointer_steps
from core.model.kinds import (
    CLAIM,
    CRD,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    POD,
    STATEFUL_SET,
    finalizers_of,
    is_custom,
    is_terminating,
)
from core.model.structs import replace
from core.model.times import parse_time, spec_changed_at

# How long a controller gets to react, where the status does not say whether it has.
REACTION_SECONDS = 10.0
_UNREPORTED = Health(HealthState.SUSPENDED, "no controller has reported on it")
_WORKFLOW = ("argoproj.io", "Workflow")
_RUN_ONCE = ("Never", "OnFailure")


def _waiting(message: str) -> Health:
    return Health(HealthState.PROGRESSING, message)


def _degraded(message: str, *, may_recover: bool = False) -> Health:
    return Health(HealthState.DEGRADED, message, may_recover)


def health_of(
    live: Json,
    rules: Iterable[HealthRule] = (),
    now: float = math.inf,
    *,
    old_status: bool = False,
    expects_status: bool = True,
) -> Health:
    """`now` is the server's time. `old_status`: the status is known to predate the last change.

    Without `expects_status`, a custom kind is mere data, as a ConfigMap is.
    """
    if is_terminating(live):
        return _waiting(f"terminating{finalizers_of(live)}")
    key, status = ObjectKey.of(live), status_of(live)
    rule = next((r for r in rules if r.kind == key.kind and r.group in (None, key.group)), None)
    built_in = _RULES.get(key.group_kind)
    if bundled := None if rule or built_in else bundled_rule(live):
        if decided := bundled.by_spec(live):
            return decided
        if not has_report(live) and _age(live, now) > REACTION_SECONDS:
            return _UNREPORTED
        # Not for ever: a Gateway that no longer serves a route may leave its report behind.
        if bundled.awaits_a_report(live) and _age(live, now) <= REACTION_SECONDS:
            return UNSEEN
        health = bundled.by_status(live)
    elif is_behind(live, status):
        return UNSEEN
    elif rule:
        health = _configured(live, status, rule)
    elif key.group_kind == DEPLOYMENT:
        health = _deployment(live, status, now)
    elif built_in or not is_custom(key):
        health = built_in(live, status) if built_in else _by_kstatus(live, status) or HEALTHY
    elif not (status and has_report(live)):
        return _before_any_report(live, now) if expects_status else HEALTHY
    else:
        health = _by_kstatus(live, status) or by_conventions(live, status)
    by_convention = is_custom(key) and not built_in and not health.holds_no_wave
    follows_spec = rule or bundled or by_convention or condition_of(status, "Ready")
    # A Job's result stands for good.
    if not (follows_spec or health.failed) or key.group_kind == JOB or names_generation(status):
        return health
    return _doubted(health, _age(live, now)) if old_status or predates_change(live) else health


def can_turn_unhealthy(body: Json) -> bool:
    """Data has no health, and the result of what runs once stands for good."""
    key = ObjectKey.of(body)
    if key.group_kind in (JOB, _WORKFLOW) or dig(body, "spec", "restartPolicy") in _RUN_ONCE:
        return False
    return key.group_kind in (DEPLOYMENT, *_RULES) or is_custom(key)


def _before_any_report(live: Json, now: float) -> Health:
    """Many kinds have room for a status that nothing ever writes, so the wait is short."""
    created = parse_time(live["metadata"].get("creationTimestamp")) or -math.inf
    return (
        _waiting("no controller has reported yet")
        if now < created + SETTLE_SECONDS
        else _UNREPORTED
    )


def _age(live: Json, now: float) -> float:
    return now - spec_changed_at(live)


def _doubted(health: Health, age: float) -> Health:
    """A controller that finds the same again writes nothing, so the doubt has to end."""
    if age <= REACTION_SECONDS:
        return UNSEEN
    return replace(health, may_recover=health.state is HealthState.DEGRADED)


def _rollout(wanted: int, updated: int, ready: int, total: int) -> Health:
    if updated < wanted and total > updated:
        return _waiting(f"{updated} of {wanted} updated, {ready} ready")
    if ready < wanted or updated < wanted:
        return _waiting(f"{ready} of {wanted} ready")
    if total > wanted:
        return _waiting(f"{total - wanted} old still running")
    return Health(HealthState.HEALTHY, f"{ready} of {wanted} ready")


def _deployment(live: Json, status: Json, now: float) -> Health:
    if live["spec"].get("paused"):
        return Health(HealthState.SUSPENDED, "paused")
    if "observedGeneration" not in status:
        return _waiting("its controller has not seen it yet")
    counts = (status.get(name, 0) for name in ("updatedReplicas", "availableReplicas", "replicas"))
    rollout = _rollout(live["spec"].get("replicas", 1), *counts)
    overdue = dig(condition_of(status, "Progressing", None), "reason") == "ProgressDeadlineExceeded"
    # The controller carries that condition into the next rollout, which has a deadline of its own.
    if overdue and _age(live, now) > live["spec"].get("progressDeadlineSeconds", 600) + 1:
        return _degraded(f"ProgressDeadlineExceeded: {rollout.message}")
    if not rollout.settled and (failure := condition_of(status, "ReplicaFailure")):
        return _waiting(f"{rollout.message}; {said(failure)}")
    return rollout


def _stateful_set(live: Json, status: Json) -> Health:
    if "observedGeneration" not in status:
        return _waiting("its controller has not seen it yet")
    wanted, strategy = live["spec"].get("replicas", 1), live["spec"].get("updateStrategy", {})
    spared = wanted if strategy.get("type") == "OnDelete" else 0
    spared += dig(strategy, "rollingUpdate", "partition") or 0
    updated = min(wanted, status.get("updatedReplicas", 0) + spared)
    ready = "availableReplicas" if live["spec"].get("minReadySeconds") else "readyReplicas"
    return _rollout(wanted, updated, status.get(ready, 0), status.get("replicas", 0))


def _daemon_set(live: Json, status: Json) -> Health:
    if "observedGeneration" not in status:
        return _waiting("its controller has not seen it yet")
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        return HEALTHY
    names = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    return _rollout(*(status.get(name, 0) for name in (*names, "currentNumberScheduled")))


def _replica_set(live: Json, status: Json) -> Health:
    if failure := condition_of(status, "ReplicaFailure"):
        return _degraded(said(failure), may_recover=True)
    wanted = live["spec"].get("replicas", 1)
    return _rollout(wanted, wanted, status.get("availableReplicas", 0), wanted)


def _job(live: Json, status: Json) -> Health:
    if failure := condition_of(status, "Failed"):
        return _degraded(said(failure))
    if condition_of(status, "Complete"):
        return Health(HealthState.HEALTHY, "complete")
    if live["spec"].get("suspend"):
        return Health(HealthState.SUSPENDED, "suspended")
    return _waiting(
        f"{status.get('succeeded', 0)} of {live['spec'].get('completions', 1)} complete"
    )


def container_states(pod: Json) -> list[Json]:
    fields = ("initContainerStatuses", "containerStatuses")
    return [each for field in fields for each in dig(pod, "status", field) or ()]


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


def _pod(live: Json, status: Json) -> Health:
    phase, trouble = status.get("phase", "Pending"), pod_trouble(live) or ""
    always = live["spec"].get("restartPolicy") == "Always"
    if phase == "Succeeded":
        return Health(HealthState.HEALTHY, "complete")
    if phase == "Failed":
        return _degraded(trouble or "failed")
    if always and (trouble.startswith("Err") or trouble.endswith(("Error", "BackOff"))):
        return _degraded(trouble)
    if phase == "Running" and always:
        if condition_of(status, "Ready"):
            return Health(HealthState.HEALTHY, "ready")
        if any(dig(each, "lastState", "terminated") for each in container_states(live)):
            return _degraded(trouble or "not ready after a restart")
        return _waiting(trouble or "running, not ready")
    if phase in ("Running", "Pending"):
        return _waiting(trouble or phase.lower())
    return Health(HealthState.UNKNOWN, "its node does not report")


def _addressed(live: Json, status: Json) -> Health:
    if live["kind"] == "Service" and dig(live, "spec", "type") != "LoadBalancer":
        return HEALTHY
    return HEALTHY if dig(status, "loadBalancer", "ingress") else _waiting("no address yet")


def _claim(live: Json, status: Json) -> Health:
    if status.get("phase") == "Lost":
        return _degraded("its volume is lost")
    return HEALTHY if status.get("phase") == "Bound" else _waiting("not bound to a volume yet")


def _api_service(live: Json, status: Json) -> Health:
    if condition_of(status, "Available"):
        return HEALTHY
    return _waiting(said(condition_of(status, "Available", None) or {"reason": "not available"}))


def _definition(live: Json, status: Json) -> Health:
    if refused := condition_of(status, "NamesAccepted", "False"):
        return UNSEEN if is_behind(live, refused) else _degraded(said(refused))
    return HEALTHY if condition_of(status, "Established") else _waiting("not established yet")


def _autoscaler(live: Json, status: Json) -> Health:
    failures = ("FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")
    for condition in conditions_of(status):
        if condition.get("reason") in failures:
            return _degraded(said(condition), may_recover=True)  # as until metrics arrive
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
    return _waiting("it has not read its target yet")


def _workflow(live: Json, status: Json) -> Health:
    phase = str(status.get("phase") or "Pending")
    if phase in ("Failed", "Error"):
        return _degraded(str(status.get("message") or phase))
    return HEALTHY if phase == "Succeeded" else _waiting(phase.lower())


def _cron_job(live: Json, status: Json) -> Health:
    return Health(HealthState.SUSPENDED, "suspended") if live["spec"].get("suspend") else HEALTHY


def _by_kstatus(live: Json, status: Json) -> Health | None:
    for condition in conditions_of(status):
        if condition.get("type") in ("Reconciling", "Stalled", "Ready") and is_behind(
            live, condition
        ):
            return UNSEEN
        if condition.get("status") == "True" and condition.get("type") == "Reconciling":
            return _waiting(said(condition))
        if condition.get("status") == "True" and condition.get("type") == "Stalled":
            return _degraded(said(condition))
    return None


def _configured(live: Json, status: Json, rule: HealthRule) -> Health:
    if rule.degraded and (found := _measure(live, status, rule.degraded))[0]:
        return _degraded(found[1])
    if rule.healthy and not (found := _measure(live, status, rule.healthy))[0]:
        return _waiting(f"{found[1]}, not {' or '.join(rule.healthy.values)}")
    return HEALTHY


def _measure(live: Json, status: Json, test: HealthTest) -> tuple[bool, str]:
    value: Any = live
    if test.condition:
        condition = condition_of(status, test.condition, None) or {}
        value = None if is_behind(live, condition) else condition.get("status")
    for step in pointer_steps(test.pointer or ""):
        is_index = isinstance(value, list) and step.isdecimal() and int(step) < len(value)
        value = value[int(step)] if is_index else dig(value, step)
    holds = value is not None and str(value).lower() in map(str.lower, test.values)
    shown = "unset" if value is None else "another value" if live["kind"] == "Secret" else value
    return holds, f"{test.condition or test.pointer} is {shown}"


_RULES: dict[tuple[str, str], Callable[[Json, Json], Health]] = {
    STATEFUL_SET: _stateful_set,
    DAEMON_SET: _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("", "ReplicationController"): _replica_set,
    JOB: _job,
    ("batch", "CronJob"): _cron_job,
    POD: _pod,
    ("", "Service"): _addressed,
    ("networking.k8s.io", "Ingress"): _addressed,
    CLAIM: _claim,
    ("apiregistration.k8s.io", "APIService"): _api_service,
    CRD: _definition,
    ("autoscaling", "HorizontalPodAutoscaler"): _autoscaler,
    _WORKFLOW: _workflow,
    ("policy", "PodDisruptionBudget"): lambda live, status: HEALTHY,
}
