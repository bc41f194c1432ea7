"""Charts, through `helm template`. It contacts no cluster."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from core.build.tools import run_tool


def render_chart(
    chart: Path,
    *,
    release_name: str | None,
    namespace: str | None,
    values_files: Sequence[Path],
    extra_args: Sequence[str] = (),
) -> str:
    """The chart's objects and hooks as YAML. Pass --include-crds for its crds/ folder too."""
    arguments = ["template"]
    if namespace:
        arguments.append(f"--namespace={namespace}")
    for file in values_files:
        # helm reads this option as a row of CSV, and would fetch a value that looks like a URL.
        quoted = os.path.abspath(file).replace('"', '""')
        arguments.append(f'--values="{quoted}"')
    arguments += [*extra_args, "--", *([release_name] if release_name else [])]
    arguments.append(os.path.abspath(chart))
    environment = {"KUBECONFIG": os.devnull, "HELM_NAMESPACE": "", "HELM_DEBUG": "false"}
    return run_tool("helm", arguments, f"the chart {chart.name}", environment)
