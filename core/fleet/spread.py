"""Makes one project for each cluster out of a project that names many."""

from __future__ import annotations

from collections.abc import Collection

from core.config.contexts import is_among, is_pattern, listed_in
from core.config.values import Config, ProjectConfig
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.model.text import some_of


def spread(config: Config, known: Collection[str], flag: str | None) -> tuple[ProjectConfig, ...]:
    """`known` are the kubeconfig's contexts. `flag` is --context, which narrows a fleet.

    A name that the kubeconfig lacks stays, and fails later as a cluster that cannot be reached.
    """
    chosen = listed_in(flag)
    placed = [
        placed_in(project, context)
        for project in config.projects
        for context in _contexts_of(project, known, chosen)
        if not chosen or is_among(context or "", chosen)
    ]
    faults = _unmatched_flags(placed, chosen) if chosen else _unmatched_patterns(config, known)
    if faults:
        raise InputError(Problem(fault) for fault in faults)
    return tuple(placed)


def _contexts_of(
    project: ProjectConfig, known: Collection[str], chosen: tuple[str, ...]
) -> list[str | None]:
    if project.found and project.found.no_cluster:
        return [None]  # it is reported, unless --context chooses
    if project.context or not (project.contexts or chosen):
        return [project.context]
    if not project.contexts:
        if len(chosen) > 1 or is_pattern(chosen[0]):
            fault = "a project names no context, so --context must name one; or use --project"
            raise InputError([Problem(fault)])
        return [chosen[0]]
    found: list[str | None] = []
    for name in project.contexts:
        found += sorted(c for c in known if is_among(c, [name])) if is_pattern(name) else [name]
    return list(dict.fromkeys(found))


def _unmatched_flags(placed: list[ProjectConfig], chosen: tuple[str, ...]) -> list[str]:
    used = {project.context or "" for project in placed}
    return [
        f'--context: no chosen project goes to "{name}"'
        for name in chosen
        if not any(is_among(context, [name]) for context in used)
    ]


def _unmatched_patterns(config: Config, known: Collection[str]) -> list[str]:
    """A misspelt canary must not let a change go straight to the stage after it."""
    named = {name for p in config.projects for name in (p.context, *p.contexts) if name}
    patterns = [name for p in config.projects for name in p.contexts if is_pattern(name)]
    patterns += [name for stage in config.stages for name in stage.contexts]
    candidates = {*known, *(name for name in named if not is_pattern(name))}
    listed = some_of(sorted(known), 8) or "none"
    return [
        f'"{name}" matches no context of the kubeconfig (known: {listed}); '
        "--context chooses a part of the fleet"
        for name in patterns
        if not any(is_among(context, [name]) for context in candidates)
    ]


def placed_in(project: ProjectConfig, context: str | None) -> ProjectConfig:
    """A declaration that goes to many clusters is in each of them."""
    found = project.found
    if found and project.contexts and found.declared_to is None:
        found = replace(found, declared_to=context)
    return replace(project, context=context, contexts=(), found=found)
