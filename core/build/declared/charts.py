"""Renders the chart of a declaration, with values that are gathered already."""

from __future__ import annotations

from core.build.builders import BuildRequest, helm
from core.build.declared.locations import file_in, folder_in
from core.build.helm.pull import Wanted, pull
from core.build.helm.values import Values, add_values_file
from core.build.masking import without_secrets
from core.build.values import Build
from core.config.values import HelmOptions
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.source.values import Snapshot


def add_file(values: Values, request: BuildRequest, snapshot: Snapshot, path: str) -> None:
    add_values_file(values, request, file_in(request, snapshot, path), path)


def pulled_files(request: BuildRequest, options: HelmOptions) -> Snapshot:
    """For the values files that a chart from a repository brings along."""
    folder = pull(Wanted.by(options), request.trust).folder.resolve()
    return replace(request.snapshot, root=folder, path="", confined=True)


def build_chart(request: BuildRequest, values: Values, problems: list[Problem]) -> Build:
    options = request.project.helm
    paths = () if options.chart else (folder_in(request, request.snapshot),)
    request = replace(
        request, chart_extras=replace(request.chart_extras, values=tuple(values.files))
    )
    try:
        build = helm.build(request, paths, problems)
    except InputError as error:
        raise without_secrets(error.problems, request.files, options) from None
    manifests = build.manifests
    if values.unreadable:
        manifests = tuple(replace(each, unreadable=values.unreadable) for each in manifests)
    return replace(build, manifests=manifests, notices=(*build.notices, *values.notices))
