from __future__ import annotations

from core.build.kustomize.resource import Resource
from core.build.kustomize.step import Step


def generate(step: Step) -> list[Resource]:
    raise step.config.fault("helmCharts is not supported yet")
