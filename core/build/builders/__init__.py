"""One builder a module. Each has a `build` function of the type `Builder`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct, field

from core.build.files import FileCache
from core.build.helm_release import ClusterView
from core.build.values import Build, Manifest
from core.config.values import ProjectConfig
from core.model.errors import Problem
from core.model.structs import Hidden, RedactedRepr
from core.source.trust import Trust
from core.source.values import Snapshot

BuilderName = Literal["plain", "kustomize", "helm", "jsonnet"]


class ChartExtras(RedactedRepr, Struct, frozen=True):
    """What Argo CD's and Flux's objects can ask of a chart, beyond the config's `helm`."""

    values: Hidden[tuple[bytes, ...]] = ()  # under all other values
    flags: Hidden[tuple[str, ...]] = ()  # of `helm template`
    crds: bool = True
    always_installs: bool = False
    post_render: Callable[[tuple[Manifest, ...]], tuple[Manifest, ...]] | None = None
    post_render_inputs: Hidden[str] = ""  # changes whenever `post_render` does


class BuildRequest(Struct, frozen=True):
    """All that a builder may use."""

    snapshot: Snapshot
    project: ProjectConfig
    files: FileCache
    fetch_remote: Callable[[str, str | None], Path]
    chart_namespace: str = "default"
    may_run_plugins: bool = False
    cluster: ClusterView | None = None  # for charts to read
    built_beside: tuple[Manifest, ...] = ()  # by the project's other targets
    only_reads: bool = False  # the caller wants to know which files are read, so no chart renders
    trust: Trust = field(default_factory=Trust)
    chart_extras: ChartExtras = ChartExtras()


class Target(NamedTuple):
    """What one call of a builder works on: a folder, or files."""

    builder: BuilderName
    paths: tuple[Path, ...]


class Builder(Protocol):
    def __call__(
        self, request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]
    ) -> Build:
        """Raises InputError, or adds to `problems` and goes on. Either fails the project."""


def builder_named(name: BuilderName) -> Builder:
    """Imported on first use, since most projects need one builder."""
    builder: Builder = import_module(f"{__name__}.{name}").build
    return builder
