"""Builds that another program makes: a chart, and `builder: kustomize`."""

from __future__ import annotations

import re
from pathlib import Path

from core.build.files import FileCache
from core.build.helm import render_chart
from core.build.plain import objects_in
from core.build.tools import run_tool
from core.build.walk import inside, kustomization_in, shown, watch_tree
from core.model.build import Build, Manifest, Origin
from core.model.config import HelmOptions
from core.model.errors import InputError, Problem
from core.model.keys import ObjectKey, dig
from core.model.source import Snapshot
from core.model.text import some_of

_TEMPLATE_NAME = re.compile(r"^# Source: [^/\n]+/(.+)$", re.MULTILINE)


def build_chart(
    snapshot: Snapshot, chart: Path, options: HelmOptions, namespace: str, files: FileCache
) -> Build:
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
            namespace=namespace,
            values_files=values_files,
            extra_args=["--include-crds"],
        )

    first, second = render(), render()
    manifests = _manifests(first, files, header_file, shown(snapshot, chart))
    notices = []
    if first != second:
        again = _manifests(second, files, header_file, shown(snapshot, chart))
        bodies = {ObjectKey.of(manifest.body): manifest.body for manifest in again}
        keys = ((ObjectKey.of(manifest.body), manifest.body) for manifest in manifests)
        if unstable := [str(key) for key, body in keys if bodies.get(key) != body]:
            notices.append(
                f"the chart renders differently each time ({some_of(unstable)}), so it is never "
                "in sync; set the random or time-dependent values in a values file"
            )
    return Build(manifests, lambda manifest, _: manifest.origin, tuple(notices))


def build_with_binary(snapshot: Snapshot, folder: Path, files: FileCache) -> Build:
    watch_tree(snapshot, snapshot.root, files, check_links=False)  # a plugin may read anything
    file = shown(snapshot, kustomization_in(folder) or folder)
    arguments = ["build", "--enable-alpha-plugins", "--enable-exec", "--enable-helm", str(folder)]
    output = run_tool("kustomize", arguments, file, {"GIT_TERMINAL_PROMPT": "0"})
    return Build(_manifests(output, files, file, None), lambda manifest, _: manifest.origin)


def _manifests(output: str, files: FileCache, file: str, chart: str | None) -> tuple[Manifest, ...]:
    manifests = []
    try:
        for document in files.parse(output.encode(), file):
            template = _TEMPLATE_NAME.search(output, *document.span) if chart else None
            source = f"{chart}/{template[1]}".removeprefix("./") if template else file
            manifests += [Manifest(body, Origin(source, 1)) for body, _ in objects_in(document)]
    except InputError as error:
        raise InputError(
            Problem(f"line {problem.line} of the rendered output: {problem.message}", file)
            for problem in error.problems
        ) from None
    return tuple(manifests)
