"""What an AppProject does not permit its Application."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from core.build.argo.globs import matches
from core.build.kustomize.go_regexp import compiled
from core.build.kustomize.place import Fault
from core.config.urls import hide_credentials
from core.model.keys import Json, ObjectKey
from core.model.text import some_of
from core.projects.argo.destinations import IN_CLUSTER
from core.projects.values import ApplicationSource, sources_of


def not_permitted(source: ApplicationSource, keys: Collection[ObjectKey]) -> Iterator[str]:
    """`keys` are the objects that it deploys."""
    if (project := source.app_project) is None:
        return
    own = source.foreign_namespace
    if own and not any(_is_named(each, own) for each in project.get("sourceNamespaces", ())):
        yield f"Applications in the namespace {own}"
    for url in (each["repoURL"] for each in sources_of(source.application)):
        if not _permits_source(project.get("sourceRepos", ()), url):
            yield f"the source {hide_credentials(url)}"
    target = source.application["spec"]["destination"]
    for namespace in sorted(
        {target.get("namespace", ""), *(k.namespace for k in keys if k.namespace)}
    ):
        if not _permits_destination(project.get("destinations", ()), target, namespace):
            yield f'the namespace "{namespace}" of {target.get("server") or target["name"]}'
    if refused := [str(key) for key in keys if not _permits_kind(project, key)]:
        yield some_of(refused)


def _is_named(pattern: str, namespace: str) -> bool:
    if len(pattern) > 1 and pattern[0] == pattern[-1] == "/":
        with suppress(Fault):  # a malformed one matches nothing
            return bool(compiled(pattern[1:-1]).search(namespace))
    return matches(pattern, namespace)


def _holds(pattern: str, text: str, *, by_segment: bool = False) -> bool:
    if pattern.startswith("!"):
        return not matches(pattern[1:], text, by_segment=by_segment)
    return pattern == "*" or matches(pattern, text, by_segment=by_segment)


def _plain(url: str) -> str:
    url = re.sub(r"^(!?[^/:@]+@[^/:]+):", r"\1/", url.strip().lower())
    return re.sub("^(!?)ssh://", r"\1", url).removesuffix(".git")


def _permits_source(patterns: Collection[str], url: str) -> bool:
    verdicts = {each: _holds(_plain(each), _plain(url), by_segment=True) for each in patterns}
    denied = any(each.startswith("!") and not holds for each, holds in verdicts.items())
    return any(verdicts.values()) and not denied


def _permits_destination(rules: Collection[Json], target: Json, namespace: str) -> bool:
    """Only Argo CD knows both the name and the address of another cluster. A rule that speaks
    only of the one that the Application does not give is taken to fit."""
    known = {field: target[field] for field in ("name", "server") if target.get(field)}
    if set(known.values()) <= set(IN_CLUSTER):
        known = dict(zip(("name", "server"), IN_CLUSTER, strict=True))
    permitted = False
    for rule in rules:
        fits = {f: _holds(rule.get(f, ""), value) for f, value in known.items()}
        cluster_fits = any(fits.values()) or not any(rule.get(field) for field in known)
        namespace_fits = _holds(rule.get("namespace", ""), namespace)
        denies = {f: rule.get(f, "").startswith("!") and not fit for f, fit in fits.items()}
        denies_cluster = denies.get("name") or (denies.get("server") and namespace_fits)
        denies_namespace = rule.get("namespace", "").startswith("!") and fits.get("server")
        if cluster_fits and namespace_fits:
            permitted = True
        elif denies_cluster or denies_namespace:
            return False
    return permitted


def _permits_kind(project: Json, key: ObjectKey) -> bool:
    def is_in(rules: Collection[Json]) -> bool:
        return any(
            matches(rule.get("group", ""), key.group)
            and matches(rule.get("kind", ""), key.kind)
            and matches(rule.get("name") or "*", key.name)
            for rule in rules
        )

    scope = "namespace" if key.namespace else "cluster"
    allowed = project.get(f"{scope}ResourceWhitelist")
    is_allowed = bool(key.namespace) if allowed is None else is_in(allowed)
    return is_allowed and not is_in(project.get(f"{scope}ResourceBlacklist", ()))
