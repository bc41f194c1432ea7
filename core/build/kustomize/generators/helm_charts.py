"""`helmCharts`, through `helm template`."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from core.build.files import FileCache
from core.build.helm.chart_files import files_below
from core.build.helm.gateway import not_given
from core.build.helm.program import render_chart
from core.build.helm.pull import Wanted, pull
from core.build.helm.reshaped import StandIns
from core.build.helm.schemas import vet_schemas
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_files import resources_from
from core.build.kustomize.setting import Setting
from core.build.merging import merge_patched
from core.build.walk import watch_tree
from core.model.errors import InputError, SourceError
from core.secrets.fields import scalars_in
from core.source.trust import Trust
from core.source.values import Revision, Snapshot
from core.yamlio import dump_documents

_SWITCHES = {
    "includeCRDs": "--include-crds",
    "skipTests": "--skip-tests",
    "skipHooks": "--no-hooks",
    "devel": "--devel",
}
_OPTIONS = {"nameTemplate": "--name-template", "kubeVersion": "--kube-version"}
_TEMPLATE_NAME = re.compile(r"^# Source: [^/\n]+/(.+)$", re.MULTILINE)
_RANDOM_FUNCTION = re.compile(
    rb"\b(?:rand[A-Z]|gen[A-Z]|uuidv4|shuffle|bcrypt|htpasswd|encryptAES)"
)
_WITH_DEVEL = ">0.0.0-0"  # the range that --devel stands for


def generate(call: PluginCall) -> list[Resource]:
    config = call.config
    if not config["name"]:
        raise config.fault("a chart needs a name")
    if config["configHome"]:
        raise config["configHome"].fault("configHome is not supported: it can hold helm plugins")
    arguments = [switch for field, switch in _SWITCHES.items() if config[field]]
    arguments += [f"{flag}={config[f].text}" for f, flag in _OPTIONS.items() if config[f]]
    arguments += [f"--api-versions={entry.text}" for entry in config["apiVersions"]]
    arguments += not_given(call.folder.context.chart_flags(), arguments)
    local = _local_chart(call)
    chart = local or _pulled_chart(config, call.folder.trust, call.folder.context.files)
    values = [_values(call, chart, local is not None)]
    values += [_read_values(call, entry)[0] for entry in config["additionalValuesFiles"]]
    render = partial(
        render_chart,
        chart,
        release_name=config["releaseName"].text or None,
        namespace=config["namespace"].text or None,
        values_files=values,
        extra_args=arguments,
    )
    resources = _resources(render(), call, local)
    if (values_of_secrets := _values_of_secrets(resources)) and _may_be_random(chart):
        again = _values_of_secrets(_resources(render(), call, local))
        call.folder.context.generated |= values_of_secrets - again
    files = call.folder.context.files
    stand_ins = StandIns(files.secret_values, [each.body for each in resources])
    replaced = [stand_ins.values_file(each) for each in values]
    files.reshaped_values |= stand_ins.reshaped_values(
        lambda: [each.body for each in _resources(render(values_files=replaced), call, local)],
        (data for _, data in files_below(chart, ".")),
    )
    return resources


def _values_of_secrets(resources: list[Resource]) -> set[str]:
    secrets = (each.body for each in resources if each.body.get("kind") == "Secret")
    return {
        text for body in secrets for text in scalars_in([body.get("data"), body.get("stringData")])
    }


def _may_be_random(chart: Path) -> bool:
    files = (data for part in ("templates", "charts") for _, data in files_below(chart, part))
    return any(map(_RANDOM_FUNCTION.search, files))


def _local_chart(call: PluginCall) -> Path | None:
    config, folder = call.config, call.folder
    home, name = config["chartHome"].text or "charts", config["name"].text
    if config["version"] and config["repo"]:
        home = f"{home}/{name}-{config['version'].text}"
    chart = folder.resolve(config["name"], f"{home}/{name}")
    if os.path.isdir(chart):
        if folder.confined and os.path.exists(chart / ".git"):
            raise config["name"].fault("this chart would see Git's own folder; move it below")
        tree = Snapshot(folder.root, "", Revision(), confined=folder.confined)
        watch_tree(tree, chart, folder.context.files)
        vet_schemas(chart, folder.shown(chart), folder.trust)
        return chart
    if not config["repo"]:
        raise config["name"].fault(f'there is no chart at {folder.shown(chart)}, and no "repo"')
    return None


def _pulled_chart(config: Setting, trust: Trust, files: FileCache) -> Path:
    """Never into the repository."""
    repo, name, version = (config[field].text for field in ("repo", "name", "version"))
    if not repo.startswith(("https://", "http://", "oci://")):
        raise config["repo"].fault("a chart's repo begins with https://, http:// or oci://")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise config["name"].fault("this is not the name of a chart")
    wanted = Wanted(repo, name, version or _WITH_DEVEL * bool(config["devel"]))
    files.reads_web |= not wanted.is_exact
    try:
        return pull(wanted, trust).folder
    except SourceError as error:
        raise config["repo"].fault(str(error)) from None


def _read_values(call: PluginCall, entry: Setting, name: str | None = None) -> tuple[bytes, str]:
    content, shown = call.folder.read(entry, name)
    return call.folder.context.files.decrypt(content, shown), shown


def _values(call: PluginCall, chart: Path, is_local: bool) -> bytes:
    config, files = call.config, call.folder.context.files
    inline, mode = config["valuesInline"], config["valuesMerge"].text or "override"
    if mode not in ("override", "merge", "replace"):
        raise config["valuesMerge"].fault("valuesMerge must be override, merge or replace")
    if inline and mode == "replace":
        return dump_documents([inline.value]).encode()
    shown = call.folder.shown(chart / "values.yaml") if is_local else f"{chart.name}/values.yaml"
    if config["valuesFile"]:
        content, shown = _read_values(call, config["valuesFile"])
    elif is_local:
        content, shown = _read_values(
            call, config["name"], os.path.relpath(chart / "values.yaml", call.folder.path)
        )
    else:
        own = chart / "values.yaml"
        content = own.read_bytes() if own.is_file() else b""
    if not inline:
        return content
    from_file: Any = next((document.value for document in files.parse(content, shown)), {})
    if not isinstance(from_file, dict):
        raise Fault("a chart's values must be a map", Place(shown))
    under, over = (from_file, inline.value) if mode == "override" else (inline.value, from_file)
    return dump_documents([merge_patched(under, over)]).encode()


def _resources(output: str, call: PluginCall, chart: Path | None) -> list[Resource]:
    """A field's origin is its template, or the chart's entry when the chart was pulled."""
    context, entry = call.folder.context, call.config.place
    try:
        documents = context.files.parse(output.encode(), entry.file, "kustomize")
    except InputError as error:
        first = error.problems[0]
        raise Fault(f"line {first.line} of the rendered chart: {first.message}") from None
    settings = []
    for document in documents:
        template = _TEMPLATE_NAME.search(output, *document.span)
        host = Place(call.folder.shown(chart / template[1])) if chart and template else entry
        settings.append(Setting(document.value, Place(host.file, document, host=host)))
    resources = resources_from(settings, context)
    for resource in resources:
        resource.from_helm = True
    return resources
