"""A Helm chart."""

from __future__ import annotations

from pathlib import Path

from core.build.builders import BuildRequest
from core.build.helm import render_chart
from core.build.rendered import manifests_in
from core.build.walk import inside, shown, watch_tree
from core.model.build import Build
from core.model.errors import InputError, Problem
from core.model.keys import ObjectKey, dig
from core.model.text import some_of


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    (chart,) = paths
    snapshot, options, files = request.snapshot, request.project.helm, request.files
    watch_tree(snapshot, chart, files)
    values_files = [chart / name for name in options.values_files]
    for file in values_files:
        if snapshot.confined and not inside(snapshot, file):
            raise InputError([Problem("a values file is outside the repository", str(file))])
        files.documents(file, shown(snapshot, file))  # names SOPS, LFS and faults with their line
    header_file = shown(snapshot, chart / "Chart.yaml")
    header = files.documents(chart / "Chart.yaml", header_file)
    name = dig(header[0].value, "name") if header else None

    def render() -> str:
        return render_chart(
            chart,
            release_name=options.release_name or str(name or "release").lower(),
            namespace=request.chart_namespace,
            values_files=values_files,
            extra_args=["--include-crds"],
        )

    first, second = render(), render()
    manifests = manifests_in(first, files, header_file, shown(snapshot, chart))
    notices = []
    if first != second:
        again = manifests_in(second, files, header_file, shown(snapshot, chart))
        bodies = {ObjectKey.of(manifest.body): manifest.body for manifest in again}
        keys = ((ObjectKey.of(manifest.body), manifest.body) for manifest in manifests)
        if unstable := [str(key) for key, body in keys if bodies.get(key) != body]:
            notices.append(
                f"the chart renders differently each time ({some_of(unstable)}), so it is never "
                "in sync; set the random or time-dependent values in a values file"
            )
    return Build(manifests, lambda manifest, _: manifest.origin, tuple(notices))
