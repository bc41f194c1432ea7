"""The fields that kustomize 5.8.1 transforms by default. Its gaps are kept: parity wins."""

from __future__ import annotations

from core.build.kustomize.field_specs import FieldSpec
from core.build.kustomize.resource_id import Gvk

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"
_ANY = Gvk()
_POD_SPECS = {
    "Pod": "spec",
    "PodTemplate": "template/spec",
    "CronJob": "spec/jobTemplate/spec/template/spec",
    **dict.fromkeys(("Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"), "spec/template/spec"),
    **dict.fromkeys(("Job", "ReplicationController"), "spec/template/spec"),
}


def _on(
    kinds: str, *paths: str, group: str = "", version: str = "", create: bool = False
) -> list[FieldSpec]:
    return [
        FieldSpec(Gvk(group, version, kind), path, create)
        for kind in kinds.split() or [""]
        for path in paths
    ]


def _in_pods(kinds: str, *paths: str, version: str = "") -> list[FieldSpec]:
    return [
        FieldSpec(Gvk("", version, kind), f"{_POD_SPECS[kind]}/{path}")
        for kind in kinds.split()
        for path in paths
    ]


def _in_containers(*paths: str) -> list[str]:
    return [f"{holder}/{path}" for holder in ("containers", "initContainers") for path in paths]


def _mounted(*paths: str) -> list[FieldSpec]:
    kinds = "PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob"
    return _in_pods("Pod", *paths, version="v1") + _in_pods(kinds, *paths)


def _in_templates(field: str, stateful_set_group: str) -> list[FieldSpec]:
    template = f"spec/template/metadata/{field}"
    job = (f"spec/jobTemplate/metadata/{field}", f"spec/jobTemplate/{template}")
    return [
        *_on("", f"metadata/{field}", create=True),
        *_on("ReplicationController", template, version="v1", create=True),
        *_on("Deployment ReplicaSet DaemonSet", template, create=True),
        *_on("StatefulSet", template, group=stateful_set_group, create=True),
        *_on("Job", template, group="batch", create=True),
        *_on("CronJob", *job, group="batch", create=True),
    ]


_TEMPLATE_LABELS = [
    *_in_templates("labels", "apps"),
    *_on("StatefulSet", "spec/volumeClaimTemplates[]/metadata/labels", group="apps", create=True),
]
_SCHEDULING_SELECTORS = [
    f"spec/template/spec/{path}/labelSelector/matchLabels"
    for path in (
        "affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
        "affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution",
        "affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
        "affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
        "topologySpreadConstraints",
    )
]
_SELECTORS = [
    *_on("Service ReplicationController", "spec/selector", version="v1", create=True),
    *_on("Deployment ReplicaSet DaemonSet", "spec/selector/matchLabels", create=True),
    *_on("StatefulSet", "spec/selector/matchLabels", group="apps", create=True),
    *_on("Deployment StatefulSet", *_SCHEDULING_SELECTORS, group="apps"),
    *_on("Job", "spec/selector/matchLabels", group="batch"),
    *_on("CronJob", "spec/jobTemplate/spec/selector/matchLabels", group="batch"),
    *_on("PodDisruptionBudget", "spec/selector/matchLabels", group="policy"),
    *_on(
        "NetworkPolicy",
        "spec/podSelector/matchLabels",
        "spec/ingress/from/podSelector/matchLabels",
        "spec/egress/to/podSelector/matchLabels",
        group="networking.k8s.io",
    ),
]

FIELDS: dict[str, list[FieldSpec]] = {
    "namePrefix": _on("", "metadata/name"),
    "nameSuffix": _on("", "metadata/name"),
    "namespace": [
        *_on("Namespace", "metadata/name", create=True),
        *_on("APIService", "spec/service/namespace", group="apiregistration.k8s.io", create=True),
        *_on(
            "CustomResourceDefinition",
            "spec/conversion/webhook/clientConfig/service/namespace",
            group="apiextensions.k8s.io",
        ),
    ],
    "labels": [],
    "templateLabels": _TEMPLATE_LABELS,
    "commonLabels": _SELECTORS + _TEMPLATE_LABELS,
    "commonAnnotations": _in_templates("annotations", ""),
    "images": [
        FieldSpec(_ANY, f"{pod}/{path}", True)
        for pod in ("spec", "spec/template/spec")
        for path in ("containers[]/image", "initContainers[]/image", "volumes[]/image/reference")
    ],
    "replicas": _on(
        "Deployment ReplicationController ReplicaSet StatefulSet", "spec/replicas", create=True
    ),
    "varReference": [
        *_in_pods(
            "CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet",
            *_in_containers("args", "command", "env/value", "volumeMounts/mountPath"),
        ),
        *_in_pods("DaemonSet Deployment Job Pod ReplicaSet", "volumes/nfs/server"),
        *_on("CronJob", "spec/jobTemplate/spec/template/volumes/nfs/server"),
        *_on("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server"),
        *_on("PersistentVolume", "spec/nfs/server"),
        *_on("Deployment", "spec/template/metadata/annotations"),
        *_on("Ingress", "spec/rules/host", "spec/tls/hosts", "spec/tls/secretName"),
        *_on("Service", "spec/ports/port", "spec/ports/targetPort"),
        *_on("", "metadata/labels", "metadata/annotations"),
    ],
}

_POD_OWNERS = "Pod StatefulSet Deployment ReplicationController CronJob Job DaemonSet"
_SCALE_TARGET = _on("HorizontalPodAutoscaler", "spec/scaleTargetRef/name")
_NGINX = r"metadata/annotations/nginx.ingress.kubernetes.io\/"

# For each kind, the fields of other objects that hold its name.
NAME_REFERENCES: dict[Gvk, list[FieldSpec]] = {
    Gvk(kind="Deployment"): _SCALE_TARGET,
    Gvk(kind="ReplicationController"): _SCALE_TARGET,
    Gvk(kind="ReplicaSet"): _SCALE_TARGET,
    Gvk(kind="StatefulSet"): _SCALE_TARGET,
    Gvk("", "v1", "ConfigMap"): [
        *_mounted(
            "volumes/configMap/name",
            "volumes/projected/sources/configMap/name",
            *_in_containers("env/valueFrom/configMapKeyRef/name", "envFrom/configMapRef/name"),
        ),
        *_on("Node", "spec/configSource/configMap"),
        *_on("Role ClusterRole", "rules/resourceNames"),
        *_on("Ingress", f"{_NGINX}fastcgi-params-configmap"),
    ],
    Gvk("", "v1", "Secret"): [
        *_mounted(
            "volumes/secret/secretName",
            "volumes/projected/sources/secret/name",
            "imagePullSecrets/name",
            *_in_containers("env/valueFrom/secretKeyRef/name", "envFrom/secretRef/name"),
        ),
        *_on(
            "Ingress",
            "spec/tls/secretName",
            r"metadata/annotations/ingress.kubernetes.io\/auth-secret",
            f"{_NGINX}auth-secret",
            f"{_NGINX}auth-tls-secret",
        ),
        *_on("ServiceAccount", "imagePullSecrets/name"),
        *_on("StorageClass", "parameters/secretName", "parameters/secretRef"),
        *_on("StorageClass", "parameters/adminSecretName", "parameters/userSecretName"),
        *_on("Role ClusterRole", "rules/resourceNames"),
        *_on(
            "Service",
            "spec/template/spec/containers/env/valueFrom/secretKeyRef/name",
            group="serving.knative.dev",
            version="v1",
        ),
        *_on("PersistentVolume", "spec/azureFile/secretName"),
    ],
    Gvk("", "v1", "Service"): [
        *_on("StatefulSet", "spec/serviceName", group="apps"),
        *_on("Ingress", "spec/rules/http/paths/backend/serviceName", "spec/backend/serviceName"),
        *_on("Ingress", "spec/rules/http/paths/backend/service/name"),
        *_on("Ingress", "spec/defaultBackend/service/name"),
        *_on("APIService", "spec/service/name", group="apiregistration.k8s.io"),
        *_on(
            "ValidatingWebhookConfiguration MutatingWebhookConfiguration",
            "webhooks/clientConfig/service",
            group=_ADMISSION,
        ),
    ],
    Gvk(_RBAC, "", "Role"): _on("RoleBinding", "roleRef/name", group=_RBAC),
    Gvk(_RBAC, "", "ClusterRole"): _on(
        "RoleBinding ClusterRoleBinding", "roleRef/name", group=_RBAC
    ),
    Gvk("", "v1", "ServiceAccount"): [
        *_on("RoleBinding ClusterRoleBinding", "subjects", group=_RBAC),
        *_in_pods(_POD_OWNERS, "serviceAccountName"),
    ],
    Gvk("", "v1", "PersistentVolumeClaim"): _in_pods(
        _POD_OWNERS, "volumes/persistentVolumeClaim/claimName"
    ),
    Gvk("", "v1", "PersistentVolume"): [
        *_on("PersistentVolumeClaim", "spec/volumeName"),
        *_on("ClusterRole", "rules/resourceNames"),
    ],
    Gvk("storage.k8s.io", "v1", "StorageClass"): [
        *_on("PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
        *_on("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
    ],
    Gvk("scheduling.k8s.io", "v1", "PriorityClass"): _in_pods(_POD_OWNERS, "priorityClassName"),
    # No IngressClass: kustomize's entry has a version in its group, so it never matches.
    Gvk(_ADMISSION, "", "ValidatingAdmissionPolicy"): _on(
        "ValidatingAdmissionPolicyBinding", "spec/policyName", group=_ADMISSION
    ),
}
