"""A Helm chart: in a folder, or without one, the chart that the config names."""

from __future__ import annotations

from pathlib import Path

from core.build.builders import Builder, BuildRequest
from core.build.values import Build
from core.config.values import HelmOptions
from core.model.errors import Problem


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    from core.build.helm.building import build_release

    return build_release(request, paths)


BUILDER = Builder("helm", build, is_configured=lambda project: project.helm != HelmOptions())
