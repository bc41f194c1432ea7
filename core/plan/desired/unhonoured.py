"""Other tools' instructions that a sync does not follow. Passing over one in silence would lie."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from core.build.directives import COMPARE_OPTIONS, KEEP_MARKS, SYNC_OPTIONS, listed
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.text import some_of

_INSTRUCTIONS = (
    "kustomize.toolkit.fluxcd.io/ssa",
    "kustomize.toolkit.fluxcd.io/force",
    "kustomize.toolkit.fluxcd.io/reconcile",
    "helm.toolkit.fluxcd.io/driftDetection",
    "argocd.argoproj.io/ignore-healthcheck",
    "argocd.argoproj.io/client-side-apply-migration-manager",
    "configmanagement.gke.io/cluster-selector",
    "configmanagement.gke.io/managed",
    "configsync.gke.io/cluster-name-selector",
    "kapp.k14s.io/*",
    "kluctl.io/*",
    "werf.io/*",
)
# Marks that those tools leave on what they deploy, and that come along in an export.
_MARKS = ("kapp.k14s.io/identity", "kapp.k14s.io/original*", "kluctl.io/deployment-item-dir")
# Honoured, or asking for what a sync does anyway.
_OPTIONS = {
    SYNC_OPTIONS: {
        *("Replace", "Force", "SkipDryRunOnMissingResource", "CreateNamespace", "PruneLast"),
        *("Prune", "Delete=false", "Delete=true", "ServerSideApply=true", "Validate=true"),
        *("ApplyOutOfSyncOnly=true", "RespectIgnoreDifferences=true"),
    },
    COMPARE_OPTIONS: {"IgnoreExtraneous", "ServerSideDiff=true", "IncludeMutationWebhook=true"},
}


def unhonoured_notices(
    bodies: Iterable[tuple[ObjectKey, Json]], honoured: tuple[str, ...] = ()
) -> list[str]:
    """`honoured` are prefixes of annotations that this project follows after all."""
    users: dict[str, list[str]] = defaultdict(list)
    for key, body in bodies:
        marks = {k: v for k, v in annotations_of(body).items() if not str(k).startswith(honoured)}
        for instruction in _unhonoured(marks):
            users[instruction].append(str(key))
    return [f"{what} has no effect here: {some_of(keys)}" for what, keys in users.items()]


def _unhonoured(annotations: dict[str, str]) -> Iterator[str]:
    for name in annotations:
        if name in _OPTIONS:
            for option in listed(annotations, name):
                if _OPTIONS[name].isdisjoint((option, option.partition("=")[0])):
                    yield f"the option {option} in {name}"
        elif _is_instruction(name):
            yield f"the annotation {name}"


@lru_cache(maxsize=1024)
def _is_instruction(name: str) -> bool:
    def among(patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(str(name), pattern) for pattern in patterns)

    return among(_INSTRUCTIONS) and not among((*_MARKS, *KEEP_MARKS))
