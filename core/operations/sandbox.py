"""A throwaway cluster, and what a rehearsal on it needs."""

from __future__ import annotations

from core.config.values import Selection
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.kinds import NAMESPACE
from core.projects.loading import load_config
from core.projects.source import ProjectSource
from core.sandbox import Sandbox

__all__ = ["Sandbox", "assumed_namespaces", "create_namespace"]


def create_namespace(sandbox: Sandbox, name: str) -> bool:
    """False when it exists, or when the plan will say what is wrong with it."""
    try:
        sandbox.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    except GitopsError:
        return False
    return True


def assumed_namespaces(selection: Selection) -> set[str]:
    """Those that the projects use, and that none of them creates."""
    config = load_config(selection)
    used: set[str] = set()
    made: set[str] = set()
    for project in config.projects:
        source = ProjectSource(selection, config, project)
        try:
            build = source.build(source.snapshot(with_revision=False))
        except GitopsError:
            if project.found and len(config.projects) > 1:  # its plan will say so
                continue
            raise
        keys = [ObjectKey.of(manifest.body) for manifest in build.manifests]
        used.update(filter(None, (project.default_namespace, project.inventory_namespace)))
        used.update(key.namespace for key in keys if key.namespace)
        made.update(key.name for key in keys if key.group_kind == NAMESPACE)
    return used - made
