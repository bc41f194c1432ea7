"""A small valid object of each kind, for the sweeps to start from."""

from tests.support.manifests import job, manifest, workload
from tests.support.site import definition

GROUP = "sweep.example"
RBAC = "rbac.authorization.k8s.io"
NETWORKING = "networking.k8s.io/v1"


def _object(**properties):
    return {"type": "object", "properties": properties}


def widget_definition():
    """Every way in which a custom kind's fields can merge, in two versions."""
    text, number = {"type": "string"}, {"type": "integer"}
    words = {"type": "array", "items": text}
    table = {"type": "object", "additionalProperties": text}
    part = _object(name=text, size=number | {"default": 1}, tags=table) | {"required": ["name"]}
    parts = {"type": "array", "items": part}
    spec = _object(
        image=text,
        mode=text | {"enum": ["fast", "safe"], "default": "safe"},
        settings=table,
        wholeSettings=table | {"x-kubernetes-map-type": "atomic"},
        nested=_object(inner=_object(on={"type": "boolean"}, level=number | {"default": 3})),
        words=words,
        wordSet=words | {"x-kubernetes-list-type": "set"},
        wholeParts=parts,
        parts=parts | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    body = definition(GROUP, schema=_object(spec=spec))
    versions = body["spec"]["versions"]
    versions.append(versions[0] | {"name": "v2", "storage": False})
    return body


def _samples():
    name = "sample"
    selector = {"matchLabels": {"app": name}}
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "other"}
    backend = {"service": {"name": name, "port": {"number": 80}}}
    yearly = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": job(name)["spec"]}}
    role = {"apiGroup": RBAC, "kind": "Role", "name": name}
    limits = [{"type": "Container", "max": {"cpu": "4"}}]
    yield from (workload(kind, name) for kind in ("Deployment", "StatefulSet", "DaemonSet"))
    yield job(name)
    for api_version, kind, fields in (
        ("batch/v1", "CronJob", {"spec": yearly}),
        ("v1", "ConfigMap", {"data": {"alpha": "a"}}),
        ("v1", "Secret", {"data": {"alpha": "YQ=="}}),
        ("v1", "Service", {"spec": {"ports": [{"name": "web", "port": 80}]}}),
        ("v1", "ServiceAccount", {}),
        ("v1", "PersistentVolumeClaim", {"spec": claim}),
        ("v1", "ResourceQuota", {"spec": {"hard": {"services": "1000"}}}),
        ("v1", "LimitRange", {"spec": {"limits": limits}}),
        (NETWORKING, "Ingress", {"spec": {"defaultBackend": backend}}),
        (NETWORKING, "NetworkPolicy", {"spec": {"podSelector": selector}}),
        ("policy/v1", "PodDisruptionBudget", {"spec": {"selector": selector}}),
        (
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            {"spec": {"scaleTargetRef": target, "maxReplicas": 3}},
        ),
        (f"{RBAC}/v1", "Role", {"rules": rules}),
        (f"{RBAC}/v1", "RoleBinding", {"roleRef": role}),
        (f"{GROUP}/v1", "Widget", {"spec": {"image": "example.invalid/widget:1"}}),
    ):
        yield manifest(api_version, kind, name, **fields)


SAMPLES = {body["kind"]: body for body in _samples()}
OTHER_VERSION = {
    "autoscaling/v2": "autoscaling/v1",
    "autoscaling/v1": "autoscaling/v2",
    f"{GROUP}/v1": f"{GROUP}/v2",
    f"{GROUP}/v2": f"{GROUP}/v1",
}


def sample(kind, name):
    return SAMPLES[kind] | {"metadata": {"name": name}}
