"""Keeps the projects that were found, until something that was read to find them has changed."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, NamedTuple

from core.config.values import Config, ProjectConfig, Selection
from core.projects.argo.destinations import KubeContexts
from core.projects.cluster_objects import ReadCluster
from core.projects.source import ReadyBuild

if TYPE_CHECKING:
    from core.projects.survey import Survey


class _Expanded(NamedTuple):
    selection: Selection
    config: Config
    cluster: ReadCluster | None
    survey: Survey
    chosen: Config | None  # None once it is outdated


_lock = threading.Lock()
_last: _Expanded | None = None


def expanded(
    selection: Selection,
    config: Config,
    kube: KubeContexts,
    cluster: ReadCluster | None,
    *,
    fresh: bool,
) -> Config:
    """The chosen projects."""
    from core.projects.expansion import Expansion

    global _last
    with _lock:
        last = _last if _last and _last[:3] == (selection, config, cluster) else None
        if last and last.chosen:
            _last = last._replace(chosen=None)  # it stays so if anything below fails
            if last.survey.catch_up(fresh=fresh):
                _last = last
                return last.chosen
        expansion = Expansion(selection, config, kube, cluster, last.survey if last else None)
        chosen = expansion.chosen()
        expansion.survey.finish()
        _last = _Expanded(selection, config, cluster, expansion.survey, chosen)
        return chosen


def take_ready(selection: Selection, project: ProjectConfig) -> ReadyBuild | None:
    """The build that finding the project has made, so that it is not built twice."""
    last = _last
    return last.survey.take_ready(project) if last and last.selection == selection else None
