"""What the status of a Kustomization, a HelmRelease or one of Flux's sources says."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from core.config.durations import parse_duration
from core.controllers.argo import repository_of
from core.controllers.helm import release_record
from core.controllers.values import Clean, Controlled
from core.health.values import HealthState
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.model.times import parse_time
from core.projects.values import KUSTOMIZATION
from core.records.values import SharedRun, SyncRecord
from core.sync.events import Outcome

SOURCES = "source.toolkit.fluxcd.io"


def read_flux_object(body: Json, clean: Clean) -> Controlled:
    key, spec, status = ObjectKey.of(body), body.get("spec") or {}, body.get("status") or {}
    is_kustomization, ready = key.group_kind == KUSTOMIZATION, condition(body, "Ready")
    history = tuple(_reconciliations(body, clean)) if is_kustomization else _releases(status, clean)
    succeeded = (each.commit for each in history if each.outcome is Outcome.SUCCEEDED)
    applied = status.get("lastAppliedRevision") or dig(status, "artifact", "revision")
    is_active, run = not spec.get("suspend"), None
    if is_active and ready.get("status") == "Unknown":
        since = parse_time(ready.get("lastTransitionTime")) or 0.0
        run = SharedRun(
            "Flux", "sync", commit_in(status.get("lastAttemptedRevision")), since, (), None, True
        )
    if status.get("observedGeneration") != body["metadata"].get("generation"):
        ready = ready if ready.get("status") == "False" else {"status": "Unknown"}
    path = spec.get("path", ".") if is_kustomization else dig(spec, "chart", "spec", "chart")
    return Controlled(
        key,
        body,
        spec.get("targetNamespace") or key.namespace,
        repository=repository_of(spec.get("url")),
        path=path and posixpath.normpath(path.lstrip("/") or "."),
        revision=commit_in(applied) or next(succeeded, None),
        tracked=frozenset(map(_entry_key, dig(status, "inventory", "entries") or ())),
        history=history,
        run=run,
        errors=(clean(f"{ready.get('reason')}: {ready.get('message')}"),)
        * (ready.get("status") == "False"),
        health=_HEALTH.get(ready.get("status", "")) if is_active else HealthState.SUSPENDED,
        is_automatic=is_active,
        is_suspended=not is_active,
    )


_HEALTH = {
    "True": HealthState.HEALTHY,
    "False": HealthState.DEGRADED,
    "Unknown": HealthState.PROGRESSING,
}


def condition(body: Json, name: str) -> Json:
    conditions = dig(body, "status", "conditions") or ()
    return next((each for each in conditions if each.get("type") == name), {})


def commit_in(revision: str | None) -> str | None:
    """Of "main@sha1:3f2a9c1…". A chart's version stays as it is."""
    return revision and re.split("[:/]", revision)[-1]


def source_of(controlled: Controlled) -> ObjectKey | None:
    spec = controlled.body.get("spec") or {}
    given = spec.get("sourceRef") or spec.get("chartRef") or dig(spec, "chart", "spec", "sourceRef")
    if not given:
        return None
    namespace = given.get("namespace") or controlled.key.namespace
    return ObjectKey(SOURCES, given.get("kind", ""), namespace, given.get("name", ""))


def _entry_key(entry: Json) -> ObjectKey:
    """NAMESPACE_NAME_GROUP_KIND, in which a name's colon is written as two underscores."""
    namespace, _, rest = str(entry.get("id")).partition("_")
    name, group, kind = ("", "", *rest.rsplit("_", 2))[-3:]
    return ObjectKey(group, kind, namespace, name.replace("__", ":"))


def _reconciliations(body: Json, clean: Clean) -> Iterator[SyncRecord]:
    """Flux keeps five, and counts those of equal content and result as one."""
    entries = dig(body, "status", "history") or ()
    for age, each in enumerate(entries):
        began, seconds = parse_time(each.get("firstReconciled")) or 0.0, 0.0
        with suppress(ValueError):
            seconds = parse_duration(each.get("lastReconciledDuration") or "")
        result = each.get("lastReconciledStatus")
        yield SyncRecord(
            number=len(entries) - age,
            what="sync",
            who="Flux",
            started=began - seconds,
            finished=began,
            outcome=Outcome.SUCCEEDED if result == "ReconciliationSucceeded" else Outcome.FAILED,
            message=clean(result),
            commit=commit_in(dig(each, "metadata", "revision")),
            ref=None,
            restorable=False,
            partial=False,
            counts={},
        )


def _releases(status: Json, clean: Clean) -> tuple[SyncRecord, ...]:
    return tuple(
        replace(
            release_record(
                each.get("version", 0),
                clean(each.get("status")),
                parse_time(each.get("lastDeployed")) or 0.0,
            ),
            who="Flux",
            commit=each.get("chartVersion"),
        )
        for each in status.get("history") or ()
    )
