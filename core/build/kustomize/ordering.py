"""The order of a build's output."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.setting import Setting

_FIRST = (
    *("Namespace", "ResourceQuota", "StorageClass", "CustomResourceDefinition", "ServiceAccount"),
    *("PodSecurityPolicy", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"),
    *("ConfigMap", "Secret", "Endpoints", "Service", "LimitRange", "PriorityClass"),
    *("PersistentVolume", "PersistentVolumeClaim", "Deployment", "StatefulSet", "CronJob"),
    "PodDisruptionBudget",
)
_LAST = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


def _ranks(first: Sequence[str], last: Sequence[str]) -> dict[str, int]:
    early = {kind: index - len(first) for index, kind in enumerate(first)}
    return early | {kind: index + 1 for index, kind in enumerate(last)}


_DEFAULT_RANKS = _ranks(_FIRST, _LAST)


def kind_order(gvk: Gvk) -> tuple[int, str]:
    return _DEFAULT_RANKS.get(gvk.kind, 0), gvk.sort_text


def in_order(resources: Iterable[Resource], options: Setting) -> list[Resource]:
    order, custom = options["order"], options["legacySortOptions"]
    if options.given and order.text not in ("legacy", "fifo"):
        raise order.fault('sortOptions.order must be "legacy" or "fifo"')
    if order.text == "fifo":
        if custom.given:
            raise custom.fault('legacySortOptions needs "order: legacy"')
        return list(resources)
    ranks = _DEFAULT_RANKS
    if custom.given:
        ranks = _ranks(*([k.text for k in custom[end]] for end in ("orderFirst", "orderLast")))

    def key(resource: Resource) -> tuple[Any, ...]:
        gvk, name, _ = resource.id
        rank = ranks.get(gvk.kind, 0)
        # The core Namespace precedes other groups' kinds of that name.
        foreign = gvk.kind == "Namespace" and bool(gvk.group) and rank != 0
        return rank, foreign, gvk.sort_text, f"{resource.namespace or '~X'}|{name or '~N'}"

    return sorted(resources, key=key)
