"""Reads argocd-cm, whose settings hold for all the Applications of one Argo CD."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from core.build.declared.fields import Unusable
from core.build.helm.lenient import read_leniently
from core.config.values import IgnoreRule
from core.model.errors import InputError
from core.model.keys import Json
from core.model.structs import replace
from core.model.text import one_line
from core.projects.argo.application import pointer_of
from core.projects.argo.installation import USUAL_NAMESPACE, find_app_projects, nearest
from core.projects.cluster_objects import ClusterObjects
from core.projects.declaration import Declaration
from core.projects.values import ApplicationSource, ArgoSettings, KindFilter

Value = TypeVar("Value")

_CUSTOMIZATIONS = "resource.customizations"
_USUAL_LABEL = "app.kubernetes.io/instance"
_ANY_FILE = re.compile(r"--load[-_]restrictor[= ](?:LoadRestrictionsNone|none)\b")
# A plugin is an error here whatever these say, and the order of objects does not count.
_HARMLESS_OPTIONS = {
    *("--enable-helm", "--enable-alpha-plugins", "--enable-exec", "--enable-star"),
    *("--load-restrictor", "--reorder", "--network", "--network-name", "--mount", "--env"),
    *("--as-current-user", "--stack-trace", "--helm-debug"),
}


class _Ignored(Struct, rename="camel"):
    json_pointers: list[str] | None = None
    jq_path_expressions: list[str] | None = None
    managed_fields_managers: list[str] | None = None


class _Customization(Struct, rename="camel"):
    ignore_differences: str = ""


class _GlobalProject(Struct, rename="camel"):
    project_name: str
    label_selector: Json = field(default_factory=dict)


def add_settings(app: Declaration, cluster: ClusterObjects, context: str | None) -> None:
    """`context` is where the Application object itself would be applied."""
    source = app.declared_source
    assert isinstance(source, ApplicationSource)
    app_project = source.application["spec"].get("project") or "default"
    settings, doubt = _found(cluster, context, app.key.namespace, app_project)
    app.declared_source = replace(source, settings=settings, settings_doubt=doubt)


def _found(
    cluster: ClusterObjects, context: str | None, namespace: str, app_project: str
) -> tuple[ArgoSettings, str | None]:
    """Those for an Application of that namespace and AppProject; or the default ones, and why."""
    # They are beside the AppProject. To search all of a cluster's ConfigMaps would be slow.
    projects = find_app_projects(cluster, context, namespace, app_project).objects
    homes = [each["metadata"]["namespace"] for each in projects]
    doubt = None
    for place in (
        [nearest(homes, namespace)] if homes else dict.fromkeys((namespace, USUAL_NAMESPACE))
    ):
        answer = cluster.get(context, "v1", "configmaps", place, "argocd-cm")
        doubt = doubt or answer.doubt
        for found in answer.objects:
            try:
                return read_settings(tuple((found.get("data") or {}).items())), None
            except Unusable as error:
                return ArgoSettings(), str(error)
    return ArgoSettings(), doubt and f"argocd-cm cannot be read ({doubt})"


@lru_cache(maxsize=1)
def read_settings(entries: tuple[tuple[str, str], ...]) -> ArgoSettings:
    """Any other key changes only what Argo CD shows, when it looks, or who may use it."""
    data = dict(entries)

    def parsed(key: str, kind: type[Value]) -> Value:
        return _parsed(data.get(key, ""), key, kind)

    rules, unread = list(_tracking_label(data)), []
    for (group, kind), ignored in _ignored_by_kind(data).items():
        pointers = {text: pointer_of(text) for text in ignored.jq_path_expressions or ()}
        given = (each for each in ignored.json_pointers or () if each.startswith("/"))
        rule = IgnoreRule(
            kind,
            group,
            json_pointers=(*given, *filter(None, pointers.values())),
            managed_fields_managers=tuple(ignored.managed_fields_managers or ()),
        )
        rules.append(rule)
        unread += [(rule, one_line(text, 80)) for text in pointers if pointers[text] is None]
    options = " ".join(data.get("kustomize.buildOptions", "").split())
    flags = (flag.replace("_", "-") for flag in re.findall(r"(?<!\S)--[\w-]+", options))
    tools = ("kustomize", "helm", "jsonnet")
    return ArgoSettings(
        parsed("resource.exclusions", tuple[KindFilter, ...]),
        parsed("resource.inclusions", tuple[KindFilter, ...]),
        tuple(rules),
        tuple(unread),
        frozenset(tool for tool in tools if (data.get(f"{tool}.enable") or "true") != "true"),
        _ANY_FILE.search(options) is not None,
        tuple(flag for flag in flags if flag not in _HARMLESS_OPTIONS),
        tuple(
            (each.project_name, each.label_selector)
            for each in parsed("globalProjects", list[_GlobalProject])
        ),
    )


def _tracking_label(data: dict[str, str]) -> Iterator[IgnoreRule]:
    """Argo CD writes this label over whatever Git says."""
    label = data.get("application.instanceLabelKey") or _USUAL_LABEL
    method = data.get("application.resourceTrackingMethod")
    # With no method, versions before 3.0 use the label. The usual one is then known by itself.
    if method in ("label", "annotation+label") or (not method and label != _USUAL_LABEL):
        yield IgnoreRule(json_pointers=(f"/metadata/labels/{label.replace('/', '~1')}",))


def _ignored_by_kind(data: dict[str, str]) -> dict[tuple[str, str], _Ignored]:
    """A kind's own key replaces its entry in `resource.customizations`."""
    joined = _parsed(data.get(_CUSTOMIZATIONS, ""), _CUSTOMIZATIONS, dict[str, _Customization])
    texts = {name: (each.ignore_differences, _CUSTOMIZATIONS) for name, each in joined.items()}
    for key, text in data.items():
        if (name := key.removeprefix(f"{_CUSTOMIZATIONS}.ignoreDifferences.")) != key:
            texts["*/*" if name == "all" else name.replace("_", "/")] = text, key
    return {
        name.rpartition("/")[::2]: _parsed(text, key, _Ignored)
        for name, (text, key) in texts.items()
        if text
    }


def _parsed(text: str, key: str, kind: type[Value]) -> Value:
    try:
        documents, _ = read_leniently(text, key)
        value: Any = documents[0].value if documents else None
        return kind() if value is None else msgspec.convert(value, kind)
    except (InputError, msgspec.ValidationError):
        raise Unusable(f"{one_line(key, 120)} in argocd-cm is malformed") from None
