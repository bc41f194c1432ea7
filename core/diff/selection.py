"""`diff --only` and `--exclude`."""

from __future__ import annotations

from collections.abc import Sequence

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError
from core.model.key_patterns import matches
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.model.text import plural_of
from core.plan.highlights import highlights_of

# A plan has these from the server.
_SHORT_NAMES = {
    "ConfigMap": "cm",
    "CronJob": "cj",
    "CustomResourceDefinition": "crd crds",
    "DaemonSet": "ds",
    "Deployment": "deploy",
    "Endpoints": "ep",
    "HorizontalPodAutoscaler": "hpa",
    "Ingress": "ing",
    "LimitRange": "limits",
    "Namespace": "ns",
    "NetworkPolicy": "netpol",
    "PersistentVolume": "pv",
    "PersistentVolumeClaim": "pvc",
    "Pod": "po",
    "PodDisruptionBudget": "pdb",
    "PriorityClass": "pc",
    "ReplicaSet": "rs",
    "ReplicationController": "rc",
    "ResourceQuota": "quota",
    "Service": "svc",
    "ServiceAccount": "sa",
    "StatefulSet": "sts",
    "StorageClass": "sc",
}


def narrowed(diff: Diff, only: Sequence[str], exclude: Sequence[str]) -> Diff:
    """Settings, failures and what is unknown stay, since they are about no one object."""
    if not (only or exclude):
        return diff
    keys = {task.key for project in diff.projects for task in project.tasks}
    # The empty key is there so that a malformed pattern is refused even if nothing was built.
    found = {
        pattern: {key for key in (*keys, ObjectKey("", "", "", "")) if _matches(pattern, key)}
        for pattern in (*only, *exclude)
    }
    notices = list(diff.notices)
    if idle := ", ".join(pattern for pattern in found if not found[pattern] & keys):
        if all(project.built and not project.error for project in diff.projects):
            raise GitopsError(f"no object matches {idle}")
        notices.append(f"no object of the projects that were built matches {idle}")
    chosen = set().union(*(found[each] for each in only)) if only else keys
    chosen = chosen.difference(*(found[each] for each in exclude))

    def part(project: ProjectDiff) -> ProjectDiff:
        tasks = tuple(task for task in project.tasks if task.key in chosen)
        return replace(project, tasks=tasks, highlights=highlights_of(tasks))

    left_out = sum(task.key not in chosen for each in diff.projects for task in each.changed)
    projects = tuple(map(part, diff.projects))
    return replace(diff, projects=projects, notices=tuple(notices), left_out=left_out)


def _matches(pattern: str, key: ObjectKey) -> bool:
    names = (plural_of(key.kind).lower(), *_SHORT_NAMES.get(key.kind, "").split())
    return matches(pattern, key, names)
