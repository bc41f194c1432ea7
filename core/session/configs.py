"""The projects of a config, one for each cluster that they go to."""

from __future__ import annotations

from functools import partial

from core.cluster.kubeconfig import list_contexts
from core.config.values import Config, ProjectConfig, Selection
from core.fleet.spread import spread
from core.projects.cluster_objects import ReadCluster
from core.projects.loading import load_config
from core.projects.rules_above import with_rules_above


def kube_contexts_of(selection: Selection) -> dict[str, tuple[str, str]]:
    return list_contexts(selection.kubeconfig)


def read_config(
    selection: Selection,
    *,
    fresh: bool = False,
    expands: bool = True,
    cluster: ReadCluster | None = None,
) -> Config:
    """With Argo CD's destinations looked up in the kubeconfig."""
    kube = partial(kube_contexts_of, selection)
    return load_config(selection, fresh=fresh, expands=expands, kube_contexts=kube, cluster=cluster)


def read_governed_config(
    selection: Selection, cluster: ReadCluster, *, fresh: bool = False
) -> Config:
    """With all the rules of its repository, for a command that reaches a cluster."""
    return with_rules_above(selection, read_config(selection, fresh=fresh, cluster=cluster))


def read_rules_of(selection: Selection, *, fresh: bool = False) -> Config:
    """Its projects are left unexpanded."""
    return with_rules_above(selection, read_config(selection, fresh=fresh, expands=False))


def placed_projects(selection: Selection, config: Config) -> tuple[ProjectConfig, ...]:
    if not config.is_fleet:
        return config.projects
    return spread(config, list(kube_contexts_of(selection)), selection.context)
