"""States that the sandbox's simulator does not produce."""

import pytest

from core.sync.health_rules import health_of
from tests.support.manifests import manifest


def live(api_version, kind, spec=None, generation=2, **status):
    body = manifest(
        api_version, kind, "x", spec=spec or {}, status={"observedGeneration": 2, **status}
    )
    body["metadata"]["generation"] = generation
    return body


def conditions(kind, status="True", **more):
    return {"conditions": [{"type": kind, "status": status, **more}]}


def deployment(generation=2, **status):
    ready = {"replicas": 3, "updatedReplicas": 3, "availableReplicas": 3}
    return live("apps/v1", "Deployment", {"replicas": 3}, generation, **ready | status)


def stateful_set(updated, **strategy):
    spec = {"replicas": 3, "updateStrategy": strategy}
    return live(
        "apps/v1", "StatefulSet", spec, replicas=3, readyReplicas=3, updatedReplicas=updated
    )


CRASHING = [{"name": "c", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]
CASES = {
    "ready": (deployment(), "healthy", "3 of 3 ready"),
    "stale": (deployment(3), "progressing", "not seen"),
    "rolling": (deployment(updatedReplicas=1, replicas=4), "progressing", "1 of 3 updated"),
    "old pods": (deployment(replicas=4), "progressing", "1 old"),
    "deadline": (
        deployment(**conditions("Progressing", "False", reason="ProgressDeadlineExceeded")),
        "degraded",
        "Deadline",
    ),
    "quota": (
        deployment(availableReplicas=0, **conditions("ReplicaFailure", message="quota")),
        "progressing",
        "quota",
    ),
    "set rolling": (stateful_set(1, rollingUpdate={"partition": 0}), "progressing", "1 of 3"),
    "partition": (stateful_set(1, rollingUpdate={"partition": 2}), "healthy", ""),
    "on delete": (stateful_set(0, type="OnDelete"), "healthy", ""),
    "no nodes": (live("apps/v1", "DaemonSet", desiredNumberScheduled=0), "healthy", ""),
    "resumed job": (live("batch/v1", "Job", **conditions("Suspended", "False")), "progressing", ""),
    "crashing": (
        live("v1", "Pod", {"restartPolicy": "Always"}, phase="Running", containerStatuses=CRASHING),
        "degraded",
        "Crash",
    ),
    "lost claim": (live("v1", "PersistentVolumeClaim", phase="Lost"), "degraded", "lost"),
    "no address": (live("v1", "Service", {"type": "LoadBalancer"}), "progressing", "address"),
    "no metrics": (
        live(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            **conditions("ScalingActive", "False", reason="FailedGetResourceMetric"),
        ),
        "degraded",
        "Metric",
    ),
    "name clash": (
        live(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            **conditions("NamesAccepted", "False"),
        ),
        "degraded",
        "",
    ),
    "reconciling": (live("a.b/v1", "W", **conditions("Reconciling")), "progressing", ""),
    "old condition": (
        live("a.b/v1", "W", **conditions("Ready", observedGeneration=1)),
        "progressing",
        "not seen",
    ),
    "odd status": (live("a.b/v1", "W", conditions="none"), "healthy", ""),
}


@pytest.mark.parametrize(("body", "state", "words"), CASES.values(), ids=CASES)
def test_health(body, state, words):
    health = health_of(body)
    assert health.state == state
    assert words in health.message
