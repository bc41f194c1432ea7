"""One builder a module. Each has a `BUILDER`, which registry.py lists."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from core.build.files import FileCache
from core.build.helm_release import ClusterView
from core.build.layout import Layout
from core.build.values import Build, Manifest
from core.build.walk import Matches
from core.config.values import ProjectConfig
from core.model.errors import Problem
from core.model.structs import Hidden, RedactedRepr
from core.source.trust import Trust
from core.source.values import Snapshot


class ChartExtras(RedactedRepr, Struct, frozen=True):
    """What Argo CD's and Flux's objects can ask of a chart, beyond the config's `helm`."""

    values: Hidden[tuple[bytes, ...]] = ()  # under all other values
    flags: Hidden[tuple[str, ...]] = ()  # of `helm template`
    crds: bool = True
    always_installs: bool = False
    post_render: Callable[[tuple[Manifest, ...]], tuple[Manifest, ...]] | None = None
    post_render_inputs: Hidden[str] = ""  # changes whenever `post_render` or a file below does
    values_left_out: tuple[str, ...] = ()  # their sources, which only a cluster has
    set_files: tuple[str, ...] = ()  # for --set-file
    looks_up: bool = True  # False: helm is only told the cluster's version and APIs, as by Argo CD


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
    has_config: bool = False
    trust: Trust = field(default_factory=Trust)
    chart_extras: ChartExtras = ChartExtras()


class BuildFunction(Protocol):
    def __call__(
        self, request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]
    ) -> Build:
        """Raises InputError, or adds to `problems` and goes on. Either fails the project."""


class Language(Struct, frozen=True):
    """How a builder recognises its programs, which may import any file of the repository."""

    glob: str  # of a program's name
    # The programs to build, and the loose files that remain for others.
    choose: Callable[[BuildRequest, Matches, Layout], tuple[list[Path], list[Path]]]

    def programs_in(self, matches: Matches) -> list[Path]:
        """Every program on the way to the matches, whether a glob names it or not."""
        return [path for path in matches.passed if fnmatchcase(path.name, self.glob)]


class Builder(Struct, frozen=True):
    name: str
    build: BuildFunction
    language: Language | None = None
    is_configured: Callable[[ProjectConfig], bool] = lambda project: False
