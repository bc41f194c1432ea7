"""Builds what Argo CD's and Flux's objects declare, as their controllers would."""

from __future__ import annotations

from core.build.argo.sources import build_application
from core.build.builders import BuildRequest
from core.build.flux.helm_release import build_release
from core.build.flux.kustomization import build_flux_kustomization
from core.build.values import Build
from core.model.errors import Problem
from core.projects.values import (
    ApplicationSource,
    DeclaredSource,
    HelmReleaseSource,
    KustomizationSource,
)


def build_declared(
    request: BuildRequest, declared_source: DeclaredSource, problems: list[Problem]
) -> list[Build]:
    request.files.secret_values.update(declared_source.secret_values)
    if isinstance(declared_source, ApplicationSource):
        return build_application(request, declared_source, problems)
    if isinstance(declared_source, KustomizationSource):
        return [build_flux_kustomization(request, declared_source)]
    if isinstance(declared_source, HelmReleaseSource):
        return [build_release(request, declared_source, problems)]
    return []
