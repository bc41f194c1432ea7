"""Builds what Argo CD's and Flux's objects declare, as their controllers would."""

from __future__ import annotations

from core.build.builders import BuildRequest
from core.model.build import Build
from core.model.declared import ArgoRecipe, KustomizationRecipe, Recipe, ReleaseRecipe
from core.model.errors import Problem


def build_declared(request: BuildRequest, recipe: Recipe, problems: list[Problem]) -> list[Build]:
    request.files.secret_values.update(recipe.secret_values)
    if isinstance(recipe, ArgoRecipe):
        from core.build.declared.argo_sources import build_application

        return build_application(request, recipe, problems)
    if isinstance(recipe, KustomizationRecipe):
        from core.build.declared.flux_kustomization import build_flux_kustomization

        return [build_flux_kustomization(request, recipe)]
    if isinstance(recipe, ReleaseRecipe):
        from core.build.declared.flux_release import build_release

        return [build_release(request, recipe, problems)]
    return []
