"""The order of tasks: phase, wave, kind, name."""

from __future__ import annotations

from collections.abc import Mapping

from core.build.directives import read_live_directives
from core.model.keys import Json, ObjectKey
from core.model.kinds import CRD, NAMESPACE
from core.plan.desired.references import needs
from core.plan.guards import prune_tier
from core.plan.values import Phase, Task

# Argo CD's order. `*` is every other kind; webhooks follow, as they would block their own backend.
_KINDS = """
    Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
    ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
    CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding
    PriorityClass RuntimeClass Service DaemonSet Pod ReplicationController ReplicaSet Deployment
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService *
    MutatingWebhookConfiguration ValidatingWebhookConfiguration
"""
_KIND_RANKS = {kind: rank for rank, kind in enumerate(_KINDS.split())}


def kind_rank(task: Task) -> tuple[int, int]:
    """A chart's hooks come last in their wave, and go by name before kind."""
    rank = len(_KIND_RANKS) if task.in_turn else _rank_of(task.key.kind)
    return (prune_tier(task.key), -rank) if task.phase is Phase.PRUNE else (0, rank)


def task_rank(task: Task) -> tuple[object, ...]:
    return task.step.rank, kind_rank(task), task.key.name, _rank_of(task.key.kind), task.key


def _rank_of(kind: str) -> int:
    return _KIND_RANKS.get(kind, _KIND_RANKS["*"])


def prune_waves(leaving: Mapping[ObjectKey, Json]) -> dict[ObjectKey, int]:
    """The wave of each prune; the highest goes first. Nothing goes before what needs it."""
    directives = {key: read_live_directives(live) for key, live in leaving.items()}
    last = min((each.wave for each in directives.values()), default=0) - 1
    waves = {k: last if "PruneLast=true" in d.options else d.wave for k, d in directives.items()}
    definitions = {
        (live["spec"]["group"], live["spec"]["names"]["kind"]): key
        for key, live in leaving.items()
        if key.group_kind == CRD
    }
    edges = [
        (key, needed)
        for key, live in leaving.items()
        for needed in (
            *needs(live),
            *directives[key].depends_on,
            ObjectKey(*NAMESPACE, "", key.namespace),
            definitions.get(key.group_kind),
        )
        if needed in waves
    ]
    while late := [(user, needed) for user, needed in edges if waves[needed] > waves[user]]:
        for user, needed in late:
            waves[needed] = min(waves[needed], waves[user])
    return waves
