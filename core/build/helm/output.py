"""The objects in a chart's render, each with its template."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from core.build.builders.plain import objects_in
from core.build.generated import Generated, shown_as_generated
from core.build.helm.chart import Chart, is_crd_file
from core.build.helm.lenient import read_leniently
from core.build.values import Manifest, Origin
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.model.structs import replace

_SOURCE = re.compile(r"^# Source: (?:[^/\n]+/(?=templates/|charts/|crds/))?(.+)$", re.MULTILINE)


class Output(Struct, frozen=True):
    manifests: tuple[Manifest, ...]
    notices: tuple[str, ...] = ()


def read_output(text: str, chart: Chart) -> Output:
    sources = list(_SOURCE.finditer(text))
    starts = [source.start() for source in sources]

    def template_at(offset: int) -> str:
        index = bisect_left(starts, offset)
        return sources[index - 1][1] if index else "Chart.yaml"

    def file_at(line: int) -> str:
        return chart.file(template_at(sum(len(each) + 1 for each in text.split("\n")[:line])))

    manifests = []
    try:
        documents, repeated = read_leniently(text, chart.file("Chart.yaml"))
        for document in documents:
            template = template_at(document.span[1])
            origin, is_crd = Origin(chart.file(template), 1), is_crd_file(template)
            manifests += [
                Manifest(body, origin, in_crds_folder=is_crd) for body, _ in objects_in(document)
            ]
    except InputError as error:
        raise InputError(
            Problem(f"line {p.line} of the rendered output: {p.message}", file_at(p.line or 1))
            for p in error.problems
        ) from None
    notices = (f"{file_at(each.line)} renders a {each.message}; the last wins" for each in repeated)
    return Output(tuple(manifests), tuple(dict.fromkeys(notices)))


def with_generated(first: Output, second: Output) -> Output:
    """The first render, with the fields marked that came out differently in the second."""
    twins: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
    for manifest in reversed(second.manifests):
        twins[_slot(manifest)].append(manifest)
    marked = []
    for manifest in first.manifests:
        if left := twins[_slot(manifest)]:
            manifest = replace(
                manifest, generated=tuple(_differences(manifest.body, left.pop().body))
            )
        marked.append(manifest)
    return replace(first, manifests=tuple(marked))


def _slot(manifest: Manifest) -> tuple[str, str]:
    """Not its name, which may be random too."""
    return manifest.origin.file, str(manifest.body.get("kind"))


def _differences(one: Any, other: Any, path: FieldPath = ()) -> Iterator[Generated]:
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict):
        for key, value in one.items():
            yield from _differences(value, other.get(key), (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(*pair, (*path, index))
    else:
        yield Generated(path, one, shown_as_generated(one, other))
