"""Which of an Application's objects Argo CD passes over, and what of its settings is not known."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from core.build.argo.globs import matches
from core.model.keys import ObjectKey
from core.model.text import some_of
from core.projects.argo.destinations import IN_CLUSTER
from core.projects.values import ApplicationSource, DeclaredSource, KindFilter

_ALWAYS_EXCLUDED = (
    KindFilter(("events.k8s.io", "metrics.k8s.io")),
    KindFilter(("",), ("Event",)),
    KindFilter(("coordination.k8s.io",), ("Lease",)),
)


def is_excluded(source: DeclaredSource | None, key: ObjectKey) -> bool:
    return isinstance(source, ApplicationSource) and _verdicts(source, key) == {True}


def doubts_about(source: DeclaredSource | None, keys: Collection[ObjectKey]) -> Iterator[str]:
    """Why a plan of these objects may show more than Argo CD would do."""
    if not isinstance(source, ApplicationSource):
        return
    if source.settings_doubt:
        yield source.settings_doubt
    if open_ := [str(key) for key in keys if len(_verdicts(source, key)) > 1]:
        yield f"argocd-cm excludes {some_of(open_)} in some clusters, which it names by address"
    for rule, expression in source.settings.unread_ignored:
        if any(
            matches(rule.group or "", k.group) and matches(rule.kind or "", k.kind) for k in keys
        ):
            yield f"argocd-cm ignores {expression}, which is more than a path"


def _verdicts(source: ApplicationSource, key: ObjectKey) -> set[bool]:
    """Both, if it depends on the address of a cluster that the Application gives by its name."""
    settings, target = source.settings, source.application["spec"]["destination"]

    def is_of_kind(entry: KindFilter) -> bool:
        has_kind = not entry.kinds or "*" in entry.kinds or key.kind in entry.kinds
        return has_kind and _fits(entry.api_groups, key.group)

    def verdict(server: str) -> bool:
        excluded, included = (
            [is_of_kind(entry) for entry in entries if _fits(entry.clusters, server)]
            for entries in ((*_ALWAYS_EXCLUDED, *settings.exclusions), settings.inclusions)
        )
        return any(excluded) or (bool(included) and not any(included))

    if server := IN_CLUSTER[1] if target.get("name") == IN_CLUSTER[0] else target.get("server"):
        return {verdict(server)}
    entries = (*settings.exclusions, *settings.inclusions)
    return set(map(verdict, {"", *(each for entry in entries for each in entry.clusters or ())}))


def _fits(patterns: Collection[str] | None, text: str) -> bool:
    return not patterns or any(each == text or matches(each, text) for each in patterns)
