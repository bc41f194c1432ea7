"""States that the sandbox's simulator does not produce."""

import re

import pytest

from core.config.values import HealthRule
from core.health.rules import health_of
from core.model.times import format_time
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
ENDED = [{"name": "c", "state": {"terminated": {"exitCode": 0}}}]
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
    "exits with 0": (
        live("v1", "Pod", {"restartPolicy": "Always"}, phase="Running", containerStatuses=ENDED),
        "progressing",
        "exit code 0",
    ),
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
    "odd status": (live("a.b/v1", "W", conditions="none"), "unknown", "not understood"),
}


@pytest.mark.parametrize(("body", "state", "words"), CASES.values(), ids=CASES)
def test_health(body, state, words):
    health = health_of(body)
    assert health.state == state
    assert words in health.message


def custom(group, kind, spec=None, annotations=None, **status):
    body = manifest(f"{group}/v1", kind, "x", spec=spec or {}, status=status)
    body["metadata"] |= {"generation": 2, "annotations": annotations or {}}
    return body


def several(*texts, **more):
    """From TYPE=STATUS or TYPE=STATUS/REASON."""
    parts = (re.split("[=/]", text) for text in texts)
    return [dict(zip(("type", "status", "reason"), each, strict=False), **more) for each in parts]


def reporting(group, kind, *texts, spec=None, **status):
    return custom(group, kind, spec, conditions=several(*texts), **status)


def route(*parents):
    return custom(GATEWAY, "HTTPRoute", parents=[{"conditions": each} for each in parents])


def outcome(health):
    return "failed" if health.failed else health.state


GATEWAY = "gateway.networking.k8s.io"
ROLLOUT = "argoproj.io", "Rollout"
CERTIFICATE = "cert-manager.io", "Certificate"
EXTERNAL = "external-secrets.io", "ExternalSecret"
RELEASE = "helm.toolkit.fluxcd.io", "HelmRelease"
POSTGRES = "postgresql.cnpg.io", "Cluster"
PROMETHEUS = "monitoring.coreos.com", "Prometheus"
BUCKET = "s3.aws.upbound.io", "Bucket"
MANAGED = {"forProvider": {"region": "eu"}}
BUNDLED = [
    (custom(*ROLLOUT, phase="Degraded", observedGeneration="2"), "failed"),
    (custom(*ROLLOUT, phase="Degraded", observedGeneration="1"), "progressing"),
    (custom(*ROLLOUT, phase="Paused"), "suspended"),
    (custom(*ROLLOUT, phase="Healthy"), "healthy"),
    (
        custom(
            *ROLLOUT,
            annotations={"rollout.argoproj.io/workload-generation": "4"},
            phase="Healthy",
            workloadObservedGeneration="3",
        ),
        "progressing",
    ),
    (reporting(*CERTIFICATE, "Ready=True", "Issuing=True"), "progressing"),
    (reporting(*CERTIFICATE, "Ready=False/DoesNotExist", "Issuing=False/Failed"), "failed"),
    (reporting(*CERTIFICATE, "Ready=False/Expired"), "degraded"),
    (custom(*CERTIFICATE, conditions=several("Ready=True", observedGeneration=1)), "progressing"),
    (reporting(*EXTERNAL, "Ready=False/SecretSyncedError"), "degraded"),
    (reporting("bitnami.com", "SealedSecret", "Synced=False"), "failed"),
    (custom(*RELEASE, {"suspend": True}, observedGeneration=-1), "suspended"),
    (custom(*RELEASE, observedGeneration=-1), "progressing"),
    (reporting(*RELEASE, "Ready=False", "Stalled=True"), "failed"),
    (
        custom(
            *RELEASE, observedGeneration=1, conditions=several("Ready=False", observedGeneration=2)
        ),
        "degraded",
    ),
    (custom("source.toolkit.fluxcd.io", "HelmRepository", {"type": "oci"}), "healthy"),
    (reporting(GATEWAY, "Gateway", "Accepted=True", "Programmed=False"), "progressing"),
    (route(several("Accepted=True"), several("Accepted=True", "ResolvedRefs=False")), "degraded"),
    (route(several("Accepted=False", observedGeneration=1)), "progressing"),
    (route(several("Accepted=True", "ResolvedRefs=True")), "healthy"),
    (reporting(*BUCKET, "Ready=True", "Synced=False", spec=MANAGED), "degraded"),
    (reporting(*BUCKET, "Ready=False/Creating", "Synced=True", spec=MANAGED), "progressing"),
    (custom("aws.upbound.io", "ProviderConfig"), "healthy"),
    (custom(*POSTGRES, phase="Switchover in progress"), "progressing"),
    (custom(*POSTGRES, phase="Cluster is unrecoverable and needs manual intervention"), "failed"),
    (custom("postgresql.cnpg.io", "Database", applied=False), "degraded"),
    (reporting("kafka.strimzi.io", "Kafka", "NotReady=True/Creating"), "progressing"),
    (reporting("kafka.strimzi.io", "Kafka", "Warning=True", "NotReady=True/Timeout"), "degraded"),
    (reporting("keda.sh", "ScaledObject", "Ready=True", "Active=False"), "healthy"),
    (reporting("keda.sh", "ScaledObject", "Ready=True", "Fallback=True"), "degraded"),
    (reporting(*PROMETHEUS, "Available=Degraded", "Reconciled=True"), "progressing"),
    (reporting(*PROMETHEUS, "Available=True", "Reconciled=False"), "degraded"),
    (custom(GATEWAY, "HTTPRoute", parents=[7, {"conditions": "none"}]), "progressing"),
]


@pytest.mark.parametrize(("body", "expected"), BUNDLED, ids=[body["kind"] for body, _ in BUNDLED])
def test_bundled_rules(body, expected):
    assert outcome(health_of(body, now=0)) == expected


def test_the_configs_rule_replaces_a_bundled_one():
    assert health_of(custom(*ROLLOUT, phase="Degraded"), [HealthRule("Rollout")]).state == "healthy"


def written(body, spec, status=None):
    """With the seconds at which its spec and its status were last written."""
    times = {"f:spec": spec, "f:status": status}
    body["metadata"]["managedFields"] = [
        {"fieldsV1": {field: {}}, "time": format_time(when)}
        for field, when in times.items()
        if when
    ]
    return body


OVERDUE = conditions("Progressing", "False", reason="ProgressDeadlineExceeded")
TWO_GATEWAYS = written(
    route(*(several("Accepted=True", observedGeneration=n) for n in (2, 1))), 100, 101
)
AGES = {
    "one gateway is late": (TWO_GATEWAYS, 102, "progressing"),
    "one gateway has left": (TWO_GATEWAYS, 111, "healthy"),
    "old deadline": (written(deployment(replicas=4, **OVERDUE), 100, 101), 200, "progressing"),
    "its own deadline": (written(deployment(replicas=4, **OVERDUE), 100, 101), 702, "failed"),
    "old success": (written(reporting(*EXTERNAL, "Ready=True"), 100, 50), 105, "progressing"),
    "still no word": (written(reporting(*EXTERNAL, "Ready=True"), 100, 50), 111, "healthy"),
    "new success": (written(reporting(*EXTERNAL, "Ready=True"), 100, 101), 102, "healthy"),
    "old failure": (written(reporting("a.b", "W", "Stalled=True"), 100, 50), 999, "degraded"),
    "new failure": (written(reporting("a.b", "W", "Stalled=True"), 100, 101), 102, "failed"),
    "a job's failure": (written(reporting("batch", "Job", "Failed=True"), 100, 50), 101, "failed"),
    "just made": (written(custom(*CERTIFICATE), 100), 105, "progressing"),
    "no controller": (written(custom(*RELEASE, observedGeneration=-1), 100), 111, "suspended"),
}


@pytest.mark.parametrize(("body", "now", "expected"), AGES.values(), ids=AGES)
def test_a_status_counts_only_for_the_change_that_it_followed(body, now, expected):
    assert outcome(health_of(body, now=now)) == expected
