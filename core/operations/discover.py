"""`discover` and `config`: which projects there are, and with what settings."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from functools import partial

from core.config.describing import describe
from core.config.values import DEFAULT_GLOB, Config, Selection
from core.model.errors import Ambiguous, GitopsError
from core.model.keys import Json
from core.model.structs import replace
from core.projects.expansion import Discovered, Expansion
from core.projects.loading import load_config
from core.projects.source import ProjectSource
from core.session.configs import kube_contexts_of, read_config

__all__ = [
    "Discovered",
    "choices_if_ambiguous",
    "config_for",
    "config_in_force",
    "discover_projects",
]


def discover_projects(selection: Selection, *, thorough: bool = True) -> list[Discovered]:
    """Unless `thorough`, what is slow to build, or is on another host, is not looked into."""

    selection = replace(selection, project=None, other_projects=())
    config = load_config(selection, expands=False)
    return Expansion(selection, config, partial(kube_contexts_of, selection)).discover(
        thorough=thorough
    )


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


def config_for(selection: Selection, listed: list[Discovered]) -> Json:
    """What is declared stays in Argo CD's and Flux's objects, and comes with `expand`."""
    whole = replace(selection, project=None, other_projects=())
    config, tops = read_config(whole, expands=False), []
    for each in listed:
        if each.is_top:
            tops.append(replace(each.project, expand=each.project.expand or bool(each.declares)))
    if not tops:
        raise GitopsError("a declared project needs no entry: `expand` on its top brings it")
    if config.file:
        return describe(replace(config, projects=tuple(tops)))
    entries = []
    for top in tops:
        assert top.found
        entry: Json = {"name": posixpath.normpath(top.found.label), "id": top.id}
        entry |= {"context": top.context, "default_namespace": top.default_namespace}
        entry["paths"] = [{"glob": glob} for glob in top.paths if glob != DEFAULT_GLOB]
        entry |= {k: v for k, v in (top.found.entry or {}).items() if not entry.get(k)}
        entries.append({k: v for k, v in (entry | {"expand": top.expand}).items() if v})
    return {"gitops": {"manifest_projects": entries}}


def config_in_force(selection: Selection) -> Json:
    return describe(load_config(selection, expands=False))


def has_nothing_to_deploy(selection: Selection) -> bool:
    with suppress(GitopsError):
        return load_config(selection, expands=False).file is None and not discover_projects(
            selection, thorough=False
        )
    return False
