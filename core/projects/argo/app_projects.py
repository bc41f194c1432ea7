"""Gives each Application the rules of its AppProject, wherever that is declared."""

from __future__ import annotations

from core.build.declared.fields import APP_PROJECT, Unusable, checked
from core.model.keys import Json, dig
from core.model.structs import replace
from core.projects.argo.sync_windows import windows_for
from core.projects.cluster_objects import Answer, ClusterObjects
from core.projects.relations import hinder
from core.projects.tree import Node, Tree
from core.projects.values import ApplicationSource

_API = "argoproj.io/v1alpha1"
_USUAL_NAMESPACE = "argocd"
_UNSUPPORTED = ("signatureKeys", "destinationServiceAccounts", "permitOnlyProjectScopedClusters")


def place_in_app_projects(trees: list[Tree], cluster: ClusterObjects) -> None:
    """Only once all is built: any project may hold another's AppProject."""
    in_git: dict[tuple[str | None, str], dict[str, Json]] = {}
    for tree in trees:
        for (context, (kind, namespace, name)), manifest in tree.objects.items():
            if kind == "AppProject":
                in_git.setdefault((context, name), {})[namespace] = manifest.body
    nodes = [node for tree in trees for node in tree.root.below()]
    for node in nodes:
        source = node.project.declared_source
        if isinstance(source, ApplicationSource) and not node.found.problem:
            name = dig(source.application, "spec", "project") or "default"
            try:
                _place(node, source, name, in_git.get((node.found.declared_to, name), {}), cluster)
                _note_running(node, cluster, is_alone=len(nodes) == 1)
            except Unusable as error:
                hinder(node, str(error))


def _place(
    node: Node,
    source: ApplicationSource,
    name: str,
    in_git: dict[str, Json],
    cluster: ClusterObjects,
) -> None:
    """The windows of both Git and the cluster hold. Of the other rules, Git's come first."""
    assert node.declaration
    key, context = node.declaration.key, node.found.declared_to
    answer = _live(cluster, context, key.namespace, name)
    if answer.doubt:
        doubt = f"its AppProject {name} cannot be read from the cluster ({answer.doubt})"
        if answer.is_forbidden:
            node.found = replace(node.found, notices=(*node.found.notices, doubt))
        else:
            hinder(node, doubt)
    live = {each["metadata"]["namespace"]: each for each in answer.objects}
    homes = [(found, _nearest(found, key.namespace)) for found in (in_git, live) if found]
    specs = [
        checked(found[at].get("spec") or {}, APP_PROJECT, "AppProject.spec") for found, at in homes
    ]
    destination = source.application["spec"]["destination"]
    windows = (
        w for spec in specs for w in windows_for(spec.get("syncWindows"), key.name, destination)
    )
    source = replace(
        source,
        app_project=next(iter(specs), None),
        foreign_namespace=key.namespace if homes and homes[0][1] != key.namespace else "",
    )
    node.project = replace(
        node.project, declared_source=source, sync_windows=tuple(dict.fromkeys(windows))
    )
    for field in _UNSUPPORTED:
        if dig(source.app_project, field):
            hinder(node, f"{field} of its AppProject is not supported")


def _note_running(node: Node, cluster: ClusterObjects, *, is_alone: bool) -> None:
    """One list serves all the Applications of a namespace."""
    source, key = node.project.declared_source, node.declaration and node.declaration.key
    assert isinstance(source, ApplicationSource) and key
    name = key.name if is_alone else ""
    found = cluster.get(node.found.declared_to, _API, "applications", key.namespace, name).objects
    is_running = any(each["metadata"]["name"] == key.name for each in found)
    node.project = replace(node.project, declared_source=replace(source, is_running=is_running))


def _live(cluster: ClusterObjects, context: str | None, namespace: str, name: str) -> Answer:
    """An AppProject is in Argo CD's own namespace, which need not be the Application's."""
    answers = []
    for place in dict.fromkeys((namespace, _USUAL_NAMESPACE, "")):
        answers.append(cluster.get(context, _API, "appprojects", place, name))
        if answers[-1].objects:
            return answers[-1]
    # Few may list every namespace, and that alone is not worth a word.
    return next((each for each in answers[:-1] if each.doubt), Answer())


def _nearest(found: dict[str, Json], own: str) -> str:
    return next((each for each in (own, _USUAL_NAMESPACE) if each in found), min(found))
