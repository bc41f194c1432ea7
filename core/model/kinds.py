"""Kinds that need special care, as (group, kind), and the marks that we put on objects."""

from __future__ import annotations

from core.model.keys import Json, ObjectKey, annotations_of, dig

NAMESPACE = ("", "Namespace")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
CLAIM = ("", "PersistentVolumeClaim")
VOLUME = ("", "PersistentVolume")
CONFIG_MAP = ("", "ConfigMap")
SECRET = ("", "Secret")
POD = ("", "Pod")
JOB = ("batch", "Job")
DEPLOYMENT = ("apps", "Deployment")
STATEFUL_SET = ("apps", "StatefulSet")
DAEMON_SET = ("apps", "DaemonSet")
SERVICE = ("", "Service")
JENKINS = ("jenkins.io", "Jenkins")
RBAC = "rbac.authorization.k8s.io"

DANGEROUS = frozenset({NAMESPACE, CRD, CLAIM, VOLUME})
WORKLOADS = frozenset({DEPLOYMENT, STATEFUL_SET, DAEMON_SET})

FIELD_MANAGER = "gitops-tui"
OWNER_ANNOTATION = "config.k8s.io/owning-inventory"
# Lets the server send a project's objects alone. It never decides what is pruned.
PROJECT_LABEL = "gitops-tui/project"
# On a hook: the run and phase that created it.
RUN_ANNOTATION = "gitops-tui/run"
# Other groups end in k8s.io too, such as that of volume snapshots, and are custom all the same.
_BUILT_IN_GROUPS = frozenset(
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "certificates"),
        *("coordination", "discovery", "events", "flowcontrol.apiserver", "networking", "node"),
        *("rbac.authorization", "resource", "scheduling", "storage"),
    )
)


def owner_of(live: Json | None) -> str | None:
    return annotations_of(live).get(OWNER_ANNOTATION)


def uid_of(live: Json | None) -> str | None:
    uid: str | None = dig(live, "metadata", "uid")
    return uid


def version_of(live: Json | None) -> str | None:
    version: str | None = dig(live, "metadata", "resourceVersion")
    return version


def is_terminating(live: Json) -> bool:
    return bool(live["metadata"].get("deletionTimestamp"))


def finalizers_of(live: Json) -> str:
    names = [*(live["metadata"].get("finalizers") or ())]
    if live["kind"] == "Namespace":
        names += live.get("spec", {}).get("finalizers") or ()
    return f", held by finalizer {', '.join(names)}" if names else ""


def container_states(pod: Json) -> list[Json]:
    fields = ("initContainerStatuses", "containerStatuses")
    return [each for field in fields for each in dig(pod, "status", field) or ()]


def node_ports(service: Json) -> set[int]:
    if service["kind"] != "Service":
        return set()
    ports = [dig(port, "nodePort") for port in dig(service, "spec", "ports") or ()]
    return {port for port in (*ports, dig(service, "spec", "healthCheckNodePort")) if port}


def is_custom(key: ObjectKey) -> bool:
    return "." in key.group and key.group not in _BUILT_IN_GROUPS


def was_run_as_hook(live: Json | None) -> bool:
    return RUN_ANNOTATION in annotations_of(live)
