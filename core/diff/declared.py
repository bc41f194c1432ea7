"""What a diff must know of the projects that Argo CD's and Flux's objects declare."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from core.config.values import ProjectConfig
from core.model.structs import replace
from core.projects.values import (
    ApplicationSource,
    DeclaredSource,
    HelmReleaseSource,
    KustomizationSource,
)

_PATH_FIELDS = ("path", "valueFiles", "valuesFiles", "components", "libs")
_CONTENT_FIELDS = ("values", "valuesObject", "patches", "postRenderers")


def paths_named_by(project: ProjectConfig, declared_source: DeclaredSource) -> set[str]:
    """From the top of the repository. Each name is tried from every folder it could start in."""
    spec = spec_of(declared_source)
    if "ARGOCD_APP_REVISION" in str(spec) or getattr(declared_source, "copies", None):
        return {"."}
    named = list(_named_in(spec))
    folders = {name for field, name in named if field == "path"}
    if isinstance(declared_source, KustomizationSource) or declared_source.path:
        folders.add(declared_source.path)
    elif isinstance(declared_source, HelmReleaseSource) and not project.helm.chart:
        folders.add("")
    paths = set(folders)
    for name in (name for field, name in named if field != "path"):
        name = name.partition("/")[2] if name.startswith("$") and name[1:2].islower() else name
        if "$" in name:
            return {"."}
        paths |= {name, *(f"{folder}/{name}" for folder in folders)}
    return {path.lstrip("/") or "." for path in paths}


def spec_of(declared_source: DeclaredSource) -> Any:
    return (
        declared_source.application
        if isinstance(declared_source, ApplicationSource)
        else getattr(declared_source, "spec", None)
    )


def _named_in(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            if name not in _CONTENT_FIELDS:
                yield from _named_in(item, field if field == "fileParameters" else name)
    elif isinstance(value, list):
        for item in value:
            yield from _named_in(item, field)
    elif isinstance(value, str) and field in (*_PATH_FIELDS, "fileParameters"):
        yield field, value


def content_of(declared_source: DeclaredSource | None) -> DeclaredSource | None:
    """Without its place, and without the secret values of the project that declares it."""
    return declared_source and replace(declared_source, file="", line=0, secret_values=frozenset())


def variables_of(project: ProjectConfig) -> object:
    """All that is filled into its objects, beside its files."""
    return project.substitute, getattr(project.declared_source, "variables", None)


def may_be_among(project: ProjectConfig, others: Collection[ProjectConfig], failed: bool) -> bool:
    """Whether a side that lacks the project may only have failed to build what declares it."""
    if project.found is None or project.found.kind == "config":
        return False
    if not project.found.declared_in:  # a broken folder changes what is found in a layout
        return failed
    known = [each.found.siblings for each in others if each.found and each.found.siblings]
    marks = project.found.declared_in.split()
    if not (trees := [each for each in known if each.top == marks[0]]):
        return failed
    return any(not tree.incomplete.isdisjoint(marks) for tree in trees)
