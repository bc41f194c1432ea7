"""Argo CD's clusters, as kubeconfig contexts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from core.config.contexts import is_pattern
from core.config.urls import hide_credentials
from core.config.values import ContextSettings
from core.model.errors import ClusterError
from core.model.text import one_line, some_of

IN_CLUSTER = ("in-cluster", "https://kubernetes.default.svc")
# Each context's cluster: its name and its URL.
KubeContexts = Callable[[], Mapping[str, tuple[str, str]]]


class Destination(NamedTuple):
    context: str | None  # None is the current one
    unknown: str | None = None  # why it has no context


class ArgoCluster(NamedTuple):
    name: str
    server: str
    labels: dict[str, str]


def _plain(destination: str) -> str:
    text = destination.rstrip("/").removesuffix(":443")
    return IN_CLUSTER[0] if text.removesuffix(".cluster.local") in IN_CLUSTER else text


class Destinations:
    def __init__(
        self, settings: tuple[ContextSettings, ...], kube: KubeContexts, only: str | None
    ) -> None:
        """`only` is the context that the command line names."""
        self._settings, self._read_kube, self._only = settings, kube, only

    @cached_property
    def _kube(self) -> Mapping[str, tuple[str, str]]:
        try:
            return self._read_kube()
        except ClusterError:  # whatever needs a cluster reports it
            return {}

    @cached_property
    def _described(self) -> dict[str, tuple[dict[str, str], list[str]]]:
        """The labels and destinations of each context to which the config gives any."""
        described: dict[str, tuple[dict[str, str], list[str]]] = {}
        for entry in self._settings:
            if entry.labels is None and not entry.argo_destinations:
                continue
            named = [] if is_pattern(entry.name) else [entry.name]
            for context in named or [n for n in self._kube if fnmatchcase(n, entry.name)]:
                labels, names = described.setdefault(context, ({}, []))
                labels |= entry.labels or {}
                names += map(_plain, entry.argo_destinations)
        return described

    def resolve(self, destination: str, home: Destination) -> Destination:
        """`home` is where the Application object itself would be applied."""
        wanted = _plain(destination)
        found = [context for context, (_, names) in self._described.items() if wanted in names]
        if wanted == IN_CLUSTER[0] and (self._only or not found):
            return home
        if not found:
            found = [wanted] if wanted in self._kube or wanted in self._described else []
        if not found:
            found = [name for name, known in self._kube.items() if wanted in map(_plain, known)]
            found = [name for name in found if name in self._described] or found
        if len(found) > 1 and home.context in found:
            found = [home.context]
        shown = one_line(hide_credentials(destination), 200)
        if len(found) == 1 and self._only in (None, found[0]):
            return Destination(found[0])
        if len(found) == 1:
            why = f"is the context {found[0]}, and --context names {self._only}"
        else:
            which = f"could be any of {some_of(found)}" if found else "is no kubeconfig context"
            why = f"{which}; list it under one context's `argo_destinations` in the config"
        return Destination(f"? {shown}", f'its destination "{shown}" {why}')

    def clusters(self, *, with_home: bool) -> list[ArgoCluster]:
        """A context that is merely in the kubeconfig is none of them."""
        found = []
        for context, (labels, names) in self._described.items():
            name = next((each for each in names if "://" not in each), context)
            server = next((each for each in names if "://" in each), None)
            server = IN_CLUSTER[1] if IN_CLUSTER[0] in names else server
            marked = labels | {"argocd.argoproj.io/secret-type": "cluster"}
            found.append(
                ArgoCluster(name, server or self._kube.get(context, ("", context))[1], marked)
            )
        if with_home and all(each.server != IN_CLUSTER[1] for each in found):
            found.append(ArgoCluster(*IN_CLUSTER, {}))
        return found
