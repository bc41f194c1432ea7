"""Runs `helm template`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from core.build.tools import Piped, run_tool
from core.model.errors import InputError, Problem

_FIRST_WITH_LOOKUP = (3, 13)
_QUIET = {"HELM_NAMESPACE": "", "HELM_DEBUG": "false"}
_HOMES = ("HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "HELM_PLUGINS", "DOCKER_CONFIG")
_LOGIN_FILES = ("HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG")
# With releases in memory helm still asks the cluster for capabilities and lookups, but does not
# check the objects against it. That is the plan's work, and it knows which CRDs are coming.
_RENDER_ONLY = {"HELM_DRIVER": "memory", "HELM_MEMORY_DRIVER_DATA": os.devnull}


def render_chart(
    chart: Path,
    *,
    release_name: str | None,
    namespace: str | None,
    values_files: Sequence[Path | bytes],
    extra_args: Sequence[str] = (),
    kubeconfig: Path | None = None,
) -> str:
    """The chart's objects and hooks as YAML. Pass --include-crds for its crds/ folder too.

    Values given as bytes never touch the disk. Without `kubeconfig`, no cluster is contacted.
    """
    subject = f"the chart {chart.name}"
    arguments: list[str | Piped] = [
        "template",
        *([f"--namespace={namespace}"] if namespace else []),
    ]
    # Each of these variables would take helm past the kubeconfig.
    environment = {name: "" for name in os.environ if name.startswith("HELM_KUBE")}
    environment |= _QUIET | {"KUBECONFIG": str(kubeconfig or os.devnull)}
    if kubeconfig:
        arguments += _cluster_flags(subject, os.environ.get("PATH"))
        environment |= _RENDER_ONLY | {"KUBECACHEDIR": str(kubeconfig.parent), "HELM_QPS": "1000"}
    for file in values_files:
        if isinstance(file, bytes):
            arguments += ["--values", Piped(file)]
        else:
            # helm reads this option as a row of CSV, and would fetch a value that looks like a URL.
            quoted = os.path.abspath(file).replace('"', '""')
            arguments.append(f'--values="{quoted}"')
    arguments += [*extra_args, "--", *([release_name] if release_name else [])]
    return run_tool("helm", [*arguments, os.path.abspath(chart)], subject, environment)


def ask_helm(arguments: Sequence[str], subject: str, home: Path | None = None) -> str:
    """A command that needs no cluster. With `home`, it has none of the user's logins."""
    environment = _QUIET | {"KUBECONFIG": os.devnull}
    if home:
        environment |= dict.fromkeys(_HOMES, str(home))
        environment |= {name: str(home / name.lower()) for name in _LOGIN_FILES}
    return run_tool("helm", arguments, subject, environment)


@cache
def _cluster_flags(subject: str, _search_path: str | None) -> tuple[str, ...]:
    said = ask_helm(["version", "--short"], subject)
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version < _FIRST_WITH_LOOKUP:
        message = (
            f"helm {said.strip()} cannot show a chart its cluster, so a password could be "
            "overwritten; install helm 3.13 or newer"
        )
        raise InputError([Problem(message)])
    return ("--dry-run=server", "--validate") if version[0] == 3 else ("--dry-run=server",)
