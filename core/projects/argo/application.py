"""Argo CD's Application, as a project."""

from __future__ import annotations

import re

from core.build.declared.fields import APPLICATION, Unusable, checked, required
from core.build.declared.locations import path_in_repository
from core.config.values import IgnoreRule
from core.model.keys import Json, annotations_of
from core.model.text import one_line
from core.projects.argo.destinations import Destinations
from core.projects.declaration import Declaration
from core.projects.repositories import Repositories
from core.projects.values import AT_HAND, ApplicationSource, Location, sources_of

_PASSED_ON = {"CreateNamespace=true", "SkipDryRunOnMissingResource=true", "Replace=true"}
# What a sync does anyway. Argo CD reads Force on an object alone.
_USUAL = {
    *("ServerSideApply=true", "ServerSideApply=false", "ApplyOutOfSyncOnly=true", "PruneLast=true"),
    *("ApplyOutOfSyncOnly=false", "PruneLast=false", "Validate=true", "CreateNamespace=false"),
    *("RespectIgnoreDifferences=true", "FailOnSharedResource=true", "Replace=false"),
    *("Force=false", "Prune=true", "SkipDryRunOnMissingResource=false"),
    *("Force=true", "ClientSideApplyMigration=true", "RespectIgnoreDifferences=false"),
}
_TRUE = ("true", "True", "TRUE", "t", "T", "1")
_JQ_STEP = re.compile(r'\.([A-Za-z_]\w*)|\.?\["([^"\\]*)"\]|\."([^"\\]*)"|\.?\[(\d*)\]')


def read_application(
    app: Declaration, repositories: Repositories, destinations: Destinations
) -> None:
    spec = checked(app.body.get("spec"), APPLICATION)
    application = {"metadata": {"name": app.key.name}, "spec": spec}
    target = required(spec, "destination")
    if bool(target.get("server")) == bool(target.get("name")):
        raise Unusable("spec.destination takes either server or name")
    app.destination = destinations.resolve(target.get("server") or target["name"], app.destination)
    app.use_namespace(target.get("namespace") or "default")
    if not (sources := sources_of(application)):
        raise Unusable("spec.source is missing")
    locations = tuple(_location(app, source, repositories) for source in sources)
    in_git = [(at, source) for at, source in zip(locations, sources, strict=True) if at]
    at_hand = [pair for pair in in_git if pair[0] == AT_HAND]
    home, first = next(iter(at_hand or in_git), (AT_HAND, {}))
    path = path_in_repository(first.get("path", ""))
    app.declared_source = ApplicationSource(
        home, path, application=application, locations=locations
    )
    if any("plugin" in source for source in sources):
        raise Unusable("a config management plugin is not supported")
    _read_sync_policy(app, spec.get("syncPolicy", {}))
    rules = [_ignore_rule(app, entry) for entry in spec.get("ignoreDifferences", ())]
    app.settings["ignore_differences"] = tuple(rules)
    if annotations_of(app.body).get("argocd.argoproj.io/skip-reconcile") in _TRUE:
        app.suspend("it is marked skip-reconcile")


def _location(app: Declaration, source: Json, repositories: Repositories) -> Location | None:
    url, revision = required(source, "repoURL", "a source"), source.get("targetRevision", "")
    if url.startswith("oci://") and not source.get("chart"):
        raise Unusable("an OCI image as a source is not supported; for a chart, give `chart`")
    if source.get("chart"):
        return None
    location = repositories.locate(url, revision)
    repositories.note_branch(app, location, revision)
    return location


def _read_sync_policy(app: Declaration, policy: Json) -> None:
    automated = policy.get("automated")
    app.is_manual = automated is None or not automated.get("enabled", True)
    if automated is not None and not automated.get("prune"):
        app.settings["prune"] = False
    passed_on = []
    for option in policy.get("syncOptions", ()):
        if option in _PASSED_ON:
            passed_on.append(option)
        elif option == "Prune=false":
            app.settings["prune"] = False
        elif found := re.fullmatch("PrunePropagationPolicy=(orphan|(?:back|fore)ground)", option):
            app.settings["prune_propagation_policy"] = found[1]
        elif option == "Validate=false":
            app.notices.append("despite Validate=false, the server checks every object")
        elif option not in _USUAL:
            app.obstacles.append(f"the sync option {one_line(option, 80)} is not supported")
    app.sync_options = tuple(passed_on)
    if any(policy.get("managedNamespaceMetadata", {}).values()):
        app.obstacles.append("managedNamespaceMetadata is not supported; put the Namespace in Git")


def _ignore_rule(app: Declaration, entry: Json) -> IgnoreRule:
    pointers = list(entry.get("jsonPointers", ()))
    for expression in entry.get("jqPathExpressions", ()):
        if (pointer := pointer_of(expression)) is None:
            shown = one_line(expression, 80)
            app.obstacles.append(f"the jq expression {shown} is more than a path: not supported")
        else:
            pointers.append(pointer)
    if not all(pointer.startswith("/") for pointer in pointers):
        raise Unusable('an entry of jsonPointers must begin with "/"')
    return IgnoreRule(
        entry.get("kind", ""),
        entry.get("group", ""),
        entry.get("namespace") or None,
        entry.get("name") or None,
        tuple(pointers),
        tuple(entry.get("managedFieldsManagers", ())),
    )


def pointer_of(expression: str) -> str | None:
    """For a jq expression that is a plain path, with `[]` for every item."""
    text = re.sub(r"(?<=[\]\w])\?", "", expression.strip())
    steps = list(_JQ_STEP.finditer(text))
    if not steps or "".join(step[0] for step in steps) != text:
        return None
    names = (next(filter(None, step.groups()), "*") for step in steps)
    return "".join(f"/{name.replace('~', '~0').replace('/', '~1')}" for name in names)
