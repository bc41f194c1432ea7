"""The project that an Application, a Kustomization or a HelmRelease in the cluster declares."""

from __future__ import annotations

from core.build.values import Build, Manifest, Origin
from core.config.values import Config, ProjectConfig, Selection
from core.model.keys import Json
from core.model.structs import replace
from core.projects.argo.app_projects import place_in_app_projects
from core.projects.argo.destinations import Destinations, KubeContexts
from core.projects.cluster_objects import ReadCluster
from core.projects.places import Place
from core.projects.repositories import Repositories
from core.projects.survey import Survey
from core.projects.tree import Node, Tree
from core.projects.values import Found


def declared_by(
    body: Json,
    top: ProjectConfig,
    selection: Selection,
    config: Config,
    kube: KubeContexts,
    cluster: ReadCluster,
) -> ProjectConfig:
    """`top` gives its context and what it inherits. Nothing is built, and no clone is at hand."""
    survey = Survey(selection, replace(config, projects=(top,)), cluster)
    root = Node(top, Found("config", "the cluster"), is_open=False)
    destinations = Destinations(config.contexts, kube, None)
    tree = Tree(root, survey, Repositories(Place(None), None), destinations, lambda _: False)
    manifest = Manifest(
        body, Origin(f"{body['kind']} {body['metadata']['name']} in the cluster", 1)
    )
    node = tree.add(Build((manifest,)))
    place_in_app_projects([tree], survey.cluster)
    return replace(node.project, name=node.found.label, found=node.found)
