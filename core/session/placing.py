"""The projects of a config, one for each cluster that they go to."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from core.config.values import Config, ProjectConfig, Selection
from core.fleet.spread import spread
from core.model.errors import Ambiguous, GitopsError
from core.model.structs import replace
from core.projects.loading import load_config
from core.projects.source import ProjectSource

if TYPE_CHECKING:
    from core.projects.expansion import Discovered


def _contexts(selection: Selection) -> dict[str, tuple[str, str]]:
    from core.cluster.kubeconfig import list_contexts  # `build` mostly does without

    return list_contexts(selection.kubeconfig)


def read_config(selection: Selection, *, fresh: bool = False, expands: bool = True) -> Config:
    """With Argo CD's destinations looked up in the kubeconfig."""
    kube = partial(_contexts, selection)
    return load_config(selection, fresh=fresh, expands=expands, kube_contexts=kube)


def discover_projects(selection: Selection, *, thorough: bool = True) -> list[Discovered]:
    """Unless `thorough`, what is slow to build, or is on another host, is not looked into."""
    from core.projects.expansion import Expansion

    selection = replace(selection, project=None)
    config = load_config(selection, expands=False)
    return Expansion(selection, config, partial(_contexts, selection)).discover(thorough=thorough)


def choices_if_ambiguous(selection: Selection) -> list[Discovered]:
    """Empty unless SOURCE has no config, and holds several projects."""
    with suppress(GitopsError):
        config = read_config(selection)
        if config.file or selection.project:
            return []
        if config.has_alternatives or (not selection.expand and _is_ambiguous(selection, config)):
            return discover_projects(selection, thorough=False)
    return []


def _is_ambiguous(selection: Selection, config: Config) -> bool:
    source = ProjectSource(selection, config, config.projects[0])
    try:
        source.build(source.snapshot(with_revision=False))
    except Ambiguous:
        return True
    return False


def placed_projects(selection: Selection, config: Config) -> tuple[ProjectConfig, ...]:
    if not config.is_fleet:
        return config.projects
    return spread(config, list(_contexts(selection)), selection.context)
