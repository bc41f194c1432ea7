"""Reads health from an object's status: by the config's rule, ours, or common conventions."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from core.config.values import HealthRule, HealthTest
from core.health.built_in import BUILT_IN_RULES, WORKFLOW, deployment_health
from core.health.bundled import bundled_rule
from core.health.conventions import by_conventions
from core.health.status import (
    condition_of,
    conditions_of,
    has_report,
    is_behind,
    names_generation,
    predates_change,
    said,
    status_of,
)
from core.health.uptime import SETTLE_SECONDS
from core.health.values import HEALTHY, UNSEEN, Health, HealthState, degraded, progressing
from core.model.keys import Json, ObjectKey, dig, pointer_steps
from core.model.kinds import (
    DEPLOYMENT,
    JOB,
    finalizers_of,
    is_custom,
    is_terminating,
)
from core.model.structs import replace
from core.model.times import created_at, spec_changed_at

# How long a controller gets to react, where the status does not say whether it has.
REACTION_SECONDS = 10.0
_UNREPORTED = Health(HealthState.SUSPENDED, "no controller has reported on it")
_RUN_ONCE = ("Never", "OnFailure")


def health_of(
    live: Json,
    rules: Iterable[HealthRule] = (),
    now: float = math.inf,
    *,
    old_status: bool = False,
    expects_status: bool = True,
) -> Health:
    """`now` is the server's time. `old_status`: the status is known to predate the last change.

    Without `expects_status`, a custom kind is mere data, as a ConfigMap is.
    """
    if is_terminating(live):
        return progressing(f"terminating{finalizers_of(live)}")
    key, status = ObjectKey.of(live), status_of(live)
    rule = configured_rule(live, rules)
    built_in = BUILT_IN_RULES.get(key.group_kind)
    if bundled := None if rule or built_in else bundled_rule(live):
        if decided := bundled.by_spec(live):
            return decided
        if not has_report(live) and _age(live, now) > REACTION_SECONDS:
            return _UNREPORTED
        # Not for ever: a Gateway that no longer serves a route may leave its report behind.
        if bundled.awaits_a_report(live) and _age(live, now) <= REACTION_SECONDS:
            return UNSEEN
        health = bundled.by_status(live)
    elif is_behind(live, status):
        return UNSEEN
    elif rule:
        health = _configured(live, status, rule)
    elif key.group_kind == DEPLOYMENT:
        health = deployment_health(live, status, _age(live, now))
    elif built_in or not is_custom(key):
        health = built_in(live, status) if built_in else _by_kstatus(live, status) or HEALTHY
    elif not (status and has_report(live)):
        return _before_any_report(live, now) if expects_status else HEALTHY
    else:
        health = _by_kstatus(live, status) or by_conventions(live, status)
    by_convention = is_custom(key) and not built_in and not health.holds_no_wave
    follows_spec = rule or bundled or by_convention or condition_of(status, "Ready")
    # A Job's result stands for good.
    if not (follows_spec or health.failed) or key.group_kind == JOB or names_generation(status):
        return health
    return _doubted(health, _age(live, now)) if old_status or predates_change(live) else health


def configured_rule(live: Json, rules: Iterable[HealthRule]) -> HealthRule | None:
    group, kind = ObjectKey.of(live).group_kind
    return next((each for each in rules if each.kind == kind and each.group in (None, group)), None)


def can_turn_unhealthy(body: Json) -> bool:
    """Data has no health, and the result of what runs once stands for good."""
    key = ObjectKey.of(body)
    if key.group_kind in (JOB, WORKFLOW) or dig(body, "spec", "restartPolicy") in _RUN_ONCE:
        return False
    return key.group_kind in (DEPLOYMENT, *BUILT_IN_RULES) or is_custom(key)


def _before_any_report(live: Json, now: float) -> Health:
    """Many kinds have room for a status that nothing ever writes, so the wait is short."""
    is_new = now < (created_at(live) or -math.inf) + SETTLE_SECONDS
    return progressing("no controller has reported yet") if is_new else _UNREPORTED


def _age(live: Json, now: float) -> float:
    return now - spec_changed_at(live)


def _doubted(health: Health, age: float) -> Health:
    """A controller that finds the same again writes nothing, so the doubt has to end."""
    if age <= REACTION_SECONDS:
        return UNSEEN
    return replace(health, may_recover=health.state is HealthState.DEGRADED)


def _by_kstatus(live: Json, status: Json) -> Health | None:
    for condition in conditions_of(status):
        if condition.get("type") in ("Reconciling", "Stalled", "Ready") and is_behind(
            live, condition
        ):
            return UNSEEN
        if condition.get("status") == "True" and condition.get("type") == "Reconciling":
            return progressing(said(condition))
        if condition.get("status") == "True" and condition.get("type") == "Stalled":
            return degraded(said(condition))
    return None


def _configured(live: Json, status: Json, rule: HealthRule) -> Health:
    if rule.degraded and (found := _measure(live, status, rule.degraded))[0]:
        return degraded(found[1])
    if rule.healthy and not (found := _measure(live, status, rule.healthy))[0]:
        return progressing(f"{found[1]}, not {' or '.join(rule.healthy.values)}")
    return HEALTHY


def _measure(live: Json, status: Json, test: HealthTest) -> tuple[bool, str]:
    value: Any = live
    if test.condition:
        condition = condition_of(status, test.condition, None) or {}
        value = None if is_behind(live, condition) else condition.get("status")
    for step in pointer_steps(test.pointer or ""):
        is_index = isinstance(value, list) and step.isdecimal() and int(step) < len(value)
        value = value[int(step)] if is_index else dig(value, step)
    holds = value is not None and str(value).lower() in map(str.lower, test.values)
    shown = "unset" if value is None else "another value" if live["kind"] == "Secret" else value
    return holds, f"{test.condition or test.pointer} is {shown}"
