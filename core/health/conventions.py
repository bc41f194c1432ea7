"""Health of a custom kind that has no rule, by the words that most operators use.

Bad news outweighs good. None of it ends a sync, since the operator may yet put it right.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from core.health.status import conditions_of, said
from core.health.values import HEALTHY, Health, HealthState, degraded, progressing
from core.model.keys import Json, dig

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
# The last word of a field that sums an object up: `phase`, `currentState`, `updateStatus`.
_SUMMARY_FIELDS = frozenset({"phase", "state", "status", "health", "compliant"})
_BAD = frozenset(
    {
        *("fail", "failed", "failing", "failure", "error", "errors", "errored", "degraded"),
        *("invalid", "unhealthy", "unavailable", "rejected", "aborted", "broken", "lost", "red"),
    }
)
_BUSY = frozenset(
    {
        *("pending", "progressing", "progress", "reconciling", "waiting", "initializing"),
        *("creating", "provisioning", "deploying", "installing", "starting", "restarting"),
        *("updating", "upgrading", "scaling", "expanding", "rolling", "applying", "unready"),
    }
)
_HELD = frozenset({"paused", "suspended", "stopped", "hibernated", "disabled"})
_GOOD = frozenset(
    {
        *("ready", "available", "healthy", "running", "active", "green", "ok", "operational"),
        *("succeeded", "success", "successful", "complete", "completed", "deployed", "installed"),
        *("synced", "reconciled", "established", "bound", "valid", "accepted", "compliant"),
        *("provisioned", "applied", "exists"),
    }
)
_NEGATIONS = frozenset({"no", "not", "non"})
# Conditions that speak for the whole object. The first that it has decides.
_SUMMARY_CONDITIONS = ("Ready", "Available", "Healthy", "Succeeded", "Synced", "Reconciled")
_READY_COUNTS = ("readyReplicas", "availableReplicas", "updatedReplicas", "numberReady")

_NOT_UNDERSTOOD = Health(
    HealthState.UNKNOWN,
    "its status is not understood; a `health` rule in the config can read it",
    holds_no_wave=True,
)


def by_conventions(live: Json, status: Json) -> Health:
    if any(dig(live, "spec", switch) is True for switch in ("paused", "suspend")):
        return Health(HealthState.SUSPENDED, "suspended")
    signs = [*_by_conditions(status), *_by_fields(status), *_by_counts(live, status)]
    for state in (HealthState.DEGRADED, HealthState.SUSPENDED, HealthState.PROGRESSING):
        if found := next((sign for sign in signs if sign.state is state), None):
            return found
    is_ready = any(
        each.get("type") == "Ready" and each.get("status") == "True"
        for each in conditions_of(status)
    )
    if doubt := next((sign for sign in signs if sign.state is HealthState.UNKNOWN), None):
        return HEALTHY if is_ready else doubt
    if signs:
        return HEALTHY
    # A controller that has nothing to say but that it has seen the object is content with it.
    return HEALTHY if status.keys() == {"observedGeneration"} else _NOT_UNDERSTOOD


def _words(text: object) -> list[str]:
    return [word.lower() for word in _WORD.findall(str(text).rpartition("/")[2])]


def _by_conditions(status: Json) -> Iterator[Health]:
    # Some operators append to the list, so the last of a type is the latest.
    conditions = {str(each.get("type")): each for each in conditions_of(status)}
    summary = next((name for name in _SUMMARY_CONDITIONS if name in conditions), None)
    for name, condition in conditions.items():
        words, value = set(_words(name)), str(condition.get("status"))
        has_failed = not _BAD.isdisjoint(_words(condition.get("reason")))
        if words & _NEGATIONS:
            continue
        if words & _BAD:
            if value == "True":
                yield degraded(said(condition), may_recover=True)
        elif words & _HELD:
            if value == "True" and len(words) == 1:
                yield Health(HealthState.SUSPENDED, said(condition))
        elif value == "True" and not has_failed:
            # That a part is well, or that its operator is `Running`, says nothing of the whole.
            if len(words) == 1 and words <= _GOOD - {"running"}:
                yield HEALTHY
        elif value == "True":
            yield Health(HealthState.UNKNOWN, said(condition), holds_no_wave=True)
        elif name == summary:
            waiting = progressing(said(condition))
            yield degraded(said(condition), may_recover=True) if has_failed else waiting
        elif has_failed or words & _GOOD or condition.get("reason") == "ProgressDeadlineExceeded":
            # A part of it is amiss, which may or may not matter.
            yield Health(HealthState.UNKNOWN, said(condition), holds_no_wave=True)


def _by_fields(status: Json) -> Iterator[Health]:
    for name, value in status.items():
        if name in ("ready", "healthy") and str(value).lower() in ("true", "false"):
            is_so = str(value).lower() == "true"
            yield HEALTHY if is_so else progressing(f"{name} is false")
        elif _SUMMARY_FIELDS.intersection(_words(name)[-1:]) and not name.startswith("last"):
            summary: Any = value.get("status") if isinstance(value, dict) else value
            if summary and isinstance(summary, str):
                detail = status.get("message") or status.get("reason")
                message = f"{name} is {summary}" + (f": {detail}" if detail else "")
                yield _by_summary(summary, message)


def _by_summary(summary: str, message: str) -> Health:
    words = set(_words(summary))
    if words & _NEGATIONS:
        return progressing(message) if words & _GOOD else _NOT_UNDERSTOOD
    if words & _BAD:
        return degraded(message, may_recover=True)
    if words & _HELD:
        return Health(HealthState.SUSPENDED, message)
    if words & _BUSY:
        return progressing(message)
    return HEALTHY if words & _GOOD else _NOT_UNDERSTOOD


def _by_counts(live: Json, status: Json) -> Iterator[Health]:
    counts = (
        dig(live, "spec", "replicas"),
        *map(status.get, ("desiredNumberScheduled", "replicas")),
    )
    wanted = next((count for count in counts if isinstance(count, int)), None)
    for name in _READY_COUNTS:
        if wanted is not None and isinstance(count := status.get(name), int):
            short = progressing(f"{name} is {count} of {wanted}")
            if count < wanted and name == "updatedReplicas":  # a partition may hold the rest
                yield Health(HealthState.UNKNOWN, short.message, holds_no_wave=True)
            elif name != "updatedReplicas":
                yield short if count < wanted else HEALTHY
