"""Gives each Application the rules of its AppProject, wherever that is declared."""

from __future__ import annotations

from collections.abc import Callable

from core.build.declared.fields import APP_PROJECT, Unusable, checked
from core.model.keys import Json, dig, labels_of
from core.model.structs import replace
from core.projects.argo.generators import selects
from core.projects.argo.installation import find_app_projects, nearest
from core.projects.argo.running import RunningApplications
from core.projects.argo.sync_windows import windows_for
from core.projects.cluster_objects import ClusterObjects
from core.projects.relations import hinder
from core.projects.tree import Node, Tree
from core.projects.values import ApplicationSource

_UNSUPPORTED = ("signatureKeys", "destinationServiceAccounts", "permitOnlyProjectScopedClusters")
_GLOBAL_LISTS = (
    *("clusterResourceWhitelist", "clusterResourceBlacklist", "namespaceResourceWhitelist"),
    *("namespaceResourceBlacklist", "syncWindows", "sourceRepos", "destinations"),
    "destinationServiceAccounts",
)

_InGit = dict[tuple[str | None, str], dict[str, Json]]  # by context and name, then by namespace


def place_in_app_projects(trees: list[Tree], cluster: ClusterObjects) -> None:
    """Only once all is built: any project may hold another's AppProject."""
    in_git: _InGit = {}
    for tree in trees:
        for (context, (kind, namespace, name)), manifest in tree.objects.items():
            if kind == "AppProject":
                in_git.setdefault((context, name), {})[namespace] = manifest.body
    nodes = [node for tree in trees for node in tree.root.below()]
    running = RunningApplications(cluster, is_alone=len(nodes) == 1)
    for node in nodes:
        source = node.project.declared_source
        if isinstance(source, ApplicationSource) and not node.found.problem:
            try:
                _place(node, source, in_git, cluster)
            except Unusable as error:
                hinder(node, str(error))
            running.apply_to(node)


def _place(node: Node, source: ApplicationSource, in_git: _InGit, cluster: ClusterObjects) -> None:
    """The windows of both Git and the cluster hold. Of the other rules, Git's come first."""
    assert node.declaration
    key, context = node.declaration.key, node.found.declared_to

    def versions(name: str) -> list[tuple[str, Json]]:
        """Git's and the cluster's, each with its namespace."""
        answer = find_app_projects(cluster, context, key.namespace, name)
        if answer.doubt:
            doubt = f"its AppProject {name} cannot be read from the cluster ({answer.doubt})"
            if answer.is_forbidden:
                node.found = replace(node.found, notices=(*node.found.notices, doubt))
            else:
                hinder(node, doubt)
        live = {each["metadata"]["namespace"]: each for each in answer.objects}
        places = filter(None, (in_git.get((context, name)), live))
        return [(at := nearest(found, key.namespace), found[at]) for found in places]

    def first(name: str) -> Json | None:
        return next((body for _, body in versions(name)), None)

    homes = versions(dig(source.application, "spec", "project") or "default")
    specs = [_with_global_projects(body, first, source) for _, body in homes]
    destination = source.application["spec"]["destination"]
    windows = (
        w for spec in specs for w in windows_for(spec.get("syncWindows"), key.name, destination)
    )
    source = replace(
        source,
        app_project=next(iter(specs), None),
        foreign_namespace=key.namespace if homes and homes[0][0] != key.namespace else "",
    )
    node.project = replace(
        node.project, declared_source=source, sync_windows=tuple(dict.fromkeys(windows))
    )
    for field in _UNSUPPORTED:
        if dig(source.app_project, field):
            hinder(node, f"{field} of its AppProject is not supported")


def _with_global_projects(
    project: Json, find: Callable[[str], Json | None], source: ApplicationSource
) -> Json:
    """Its spec, with the lists of each global project whose selector it fits."""
    spec = _spec_of(project)
    for name, selector in source.settings.global_projects:
        is_chosen = name != project["metadata"]["name"] and selects(selector, labels_of(project))
        if is_chosen and (found := find(name)):
            shared = _spec_of(found)
            spec |= {f: [*spec.get(f, ()), *shared[f]] for f in _GLOBAL_LISTS if shared.get(f)}
    return spec


def _spec_of(project: Json) -> Json:
    return checked(project.get("spec") or {}, APP_PROJECT, "AppProject.spec")
