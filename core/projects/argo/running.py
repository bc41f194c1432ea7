"""What changes for an Application that a running Argo CD has."""

from __future__ import annotations

from core.model.keys import Json
from core.model.structs import replace
from core.projects.argo.installation import API
from core.projects.cluster_objects import ClusterObjects
from core.projects.tree import Node
from core.projects.values import ApplicationSource


class RunningApplications:
    """One list serves all the Applications of a namespace."""

    def __init__(self, cluster: ClusterObjects, *, is_alone: bool) -> None:
        self._cluster, self._is_alone = cluster, is_alone
        self._by_name: dict[tuple[str | None, str], dict[str, Json]] = {}

    def apply_to(self, node: Node) -> None:
        project, source = node.project, node.project.declared_source
        assert isinstance(source, ApplicationSource)
        if (live := self._live(node)) is None:
            return
        node.project = replace(project, declared_source=replace(source, is_running=True))
        if project.inventory_policy != "must_match":  # it is being adopted
            return
        ignored = (*project.ignore_differences, *source.settings.ignored)
        node.project = replace(node.project, ignore_differences=ignored)
        # A plugin that finds its folders by itself is named in no Application.
        if live.get("has_plugin"):
            why = "Argo CD builds it with a config management plugin, which is not supported"
            node.found = replace(node.found, problem=why)

    def _live(self, node: Node) -> Json | None:
        assert node.declaration
        key = node.declaration.key
        if (place := (node.found.declared_to, key.namespace)) not in self._by_name:
            name = key.name if self._is_alone else ""
            answer = self._cluster.get(place[0], API, "applications", key.namespace, name)
            self._by_name[place] = {each["metadata"]["name"]: each for each in answer.objects}
        return self._by_name[place].get(key.name)
