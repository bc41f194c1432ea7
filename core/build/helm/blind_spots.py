"""What a chart's render cannot show when there is no cluster."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator

from core.build.builders import BuildRequest
from core.build.helm.chart import Chart
from core.build.helm.chart_files import files_below
from core.build.helm.values import Values
from core.build.helm_release import BlindSpots

_ASKS_THE_CLUSTER = {
    "lookup": "`lookup`",
    r"Capabilities": "the cluster's .Capabilities",
    r"Release\.(?:IsInstall|IsUpgrade|Revision)": "being an install or an upgrade",
}


def _readable_files(chart: Chart) -> Iterator[tuple[str, bytes]]:
    """A template may build a file's name, so `Chart.hash` cannot tell which it reads."""
    if chart.mentions(r"\.Files\b"):
        for part in sorted(set(os.listdir(chart.folder)) - {".git"}):
            for name, data in sorted(files_below(chart.folder, part)):
                yield name, hashlib.sha256(data).digest()
    for dependency in chart.added.values():
        yield from _readable_files(dependency)


def blind_spots_of(request: BuildRequest, chart: Chart, values: Values) -> BlindSpots:
    options, extras = request.project.helm, request.chart_extras
    names = [f"the values in {each.kind} {each.name}" for each in options.values_from]
    names += (f"the values in {source}" for source in extras.values_left_out)
    names += (
        name
        for pattern, name in _ASKS_THE_CLUSTER.items()
        if chart.mentions(rf"\{{\{{[^}}]*\b{pattern}\b")
    )
    inputs = (
        chart.hash(),
        list(_readable_files(chart)),
        values.files,
        options.set_values,
        options.values_from,
    )
    more = (extras.flags, extras.post_render_inputs, request.project.substitute)
    return BlindSpots(tuple(names), hashlib.sha256(ascii((inputs, more)).encode()).digest())
