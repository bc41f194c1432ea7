"""The projects of a config, one for each cluster that they go to."""

from __future__ import annotations

from core.cluster.kubeconfig import context_names
from core.fleet.spread import spread
from core.model.config import Config, ProjectConfig, Selection


def placed_projects(selection: Selection, config: Config) -> tuple[ProjectConfig, ...]:
    if not config.is_fleet:
        return config.projects
    return spread(config, context_names(selection.kubeconfig), selection.context)
