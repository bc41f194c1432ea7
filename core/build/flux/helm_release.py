"""A HelmRelease: its values, its chart, and the post-renderers."""

from __future__ import annotations

import json
import os
from copy import deepcopy
from functools import reduce
from typing import Any

from core.build.builders import BuildRequest, ChartExtras
from core.build.declared.charts import add_file, build_chart, pulled_files
from core.build.declared.fields import Unusable
from core.build.declared.locations import file_in, path_in_repository
from core.build.directives import HELM_HOOK
from core.build.flux.cluster_data import ClusterData
from core.build.flux.kustomization import with_metadata
from core.build.flux.set_value import set_values
from core.build.flux.variables import Substitution, Unknown
from core.build.helm.lenient import read_map
from core.build.helm.values import Values
from core.build.kustomize.place import Place
from core.build.kustomize.post_render import post_rendered
from core.build.merging import merged
from core.build.values import Build, Manifest
from core.model.errors import InputError, Problem
from core.model.keys import Json, annotations_of, dig
from core.model.structs import replace
from core.projects.values import DataSource, HelmReleaseSource
from core.secrets.fields import scalars_in
from core.yamlio import dump_documents


def build_release(
    request: BuildRequest, declared_source: HelmReleaseSource, problems: list[Problem]
) -> Build:
    spec, data, values = declared_source.spec, ClusterData(request.cluster), Values()
    _add_values_files(values, request, dig(spec, "chart", "spec") or {})
    inline = spec.get("values", {})
    if declared_source.variables:
        substitution = Substitution(declared_source.variables, data, request.files.secret_values)
        try:
            inline = inline if substitution.is_idle else substitution.apply(inline)
        except Unknown as doubt:
            values.unreadable = str(doubt)
    inline, layers, left_out = deepcopy(inline), list[Json](), list[str]()
    for entry, source in zip(spec.get("valuesFrom", ()), declared_source.values_from, strict=True):
        if (found := data.read(source)) is not None:
            layers = _with_values_from(layers, inline, request, entry, source, found)
        elif source.unreadable:
            values.unreadable = source.unreadable
        else:
            left_out.append(str(source))
            values.notices.append(f"the values in {source} are left out: no cluster is read")
    values.files += (dump_documents([each]).encode() for each in layers)
    install = spec.get("install", {})
    unchecked = any(dig(spec, each, "disableSchemaValidation") for each in ("install", "upgrade"))
    steps = [each.get("kustomize", {}) for each in spec.get("postRenderers", ())]
    common = spec.get("commonMetadata", {})

    def post_render(manifests: tuple[Manifest, ...]) -> tuple[Manifest, ...]:
        hooks = [each for each in manifests if HELM_HOOK in annotations_of(each.body)]
        crds = [each for each in manifests if each.in_crds_folder]
        rest = [each for each in manifests if each not in hooks and each not in crds]
        for step in steps:
            rest = post_rendered(
                rest, step, Place(declared_source.file, line=declared_source.line), request
            )
        rest = [with_metadata(each, common) for each in rest] if common else rest
        return (*crds, *rest, *([] if install.get("disableHooks") else hooks))

    extras = ChartExtras(
        flags=("--skip-schema-validation",) * unchecked,
        crds=install.get("crds") != "Skip" and not install.get("skipCRDs"),
        values_left_out=tuple(left_out),
        post_render=post_render,
        post_render_inputs=json.dumps([steps, common, install.get("disableHooks")]),
    )
    project = replace(request.project, helm=replace(request.project.helm, values=inline))
    request = replace(request, project=project, chart_extras=extras)
    return data.bound(build_chart(request, values, problems))


def _add_values_files(values: Values, request: BuildRequest, chart: Json) -> None:
    """They replace the chart's values.yaml, which is the same as long as that comes first."""
    names, snapshot, options = chart.get("valuesFiles", ()), request.snapshot, request.project.helm
    if names and options.chart:
        snapshot = pulled_files(request, options)
    paths = [path_in_repository(name) for name in names]
    own = path_in_repository("values.yaml", snapshot.path)
    if paths and own not in paths and os.path.exists(snapshot.root / own):
        raise Unusable(f"valuesFiles without the chart's own {own} is not supported")
    for path in paths:
        optional = chart.get("ignoreMissingValuesFiles")
        if not optional or os.path.exists(file_in(request, snapshot, path)):
            add_file(values, request, snapshot, path)


def _with_values_from(
    layers: list[Json],
    inline: Json,
    request: BuildRequest,
    entry: Json,
    source: DataSource,
    data: dict[str, str],
) -> list[Json]:
    """The values that lie under the inline ones, weakest first.

    A `targetPath` is set in a merge of both, which shares the maps that only `inline` has. So in
    Flux it beats an inline value inside such a map, and no other. That is kept.
    """
    key = entry.get("valuesKey") or "values.yaml"
    if key not in data:
        if source.optional:
            return layers
        raise Unusable(f'{source} has no key "{key}"')
    text = data[key]
    try:
        if path := entry.get("targetPath"):
            layers = [reduce(merged, [*layers, inline], {})]
            is_quoted = text[:1] == text[-1:] and text[:1] in ("'", '"')
            text = text.strip("'\"") if is_quoted else text
            found: Any = set_values(layers[0], f"{path}={text}", as_strings=is_quoted)
        else:
            layers = [*layers, found := deepcopy(read_map(text.encode(), key))]
    except InputError:  # its text could quote a value
        raise Unusable(f'the key "{key}" of {source} is no YAML map') from None
    except ValueError:
        raise Unusable(
            f'Helm cannot --set "{path}" to the key "{key}" of {source}; is a comma not escaped?'
        ) from None
    if source.kind == "Secret":
        request.files.secret_values.update(scalars_in(found))
    return layers
