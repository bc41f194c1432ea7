"""Applies the rules of bundled.yaml, whose head describes them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from core.health.status import conditions_of, is_behind, said, status_of
from core.health.values import UNSEEN, Health, HealthState
from core.model.keys import Json, ObjectKey, pointer_steps


class Check(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    then: Literal["healthy", "suspended", "progressing", "degraded", "failed"]
    values: tuple[str | bool, ...] = msgspec.field(name="is")
    field: str = ""
    condition: str = ""
    reason: tuple[str, ...] = ()
    under: str = "/status"
    say: str = ""

    def health(self, message: str) -> Health:
        if self.then == "failed":
            return Health(HealthState.DEGRADED, message)
        return Health(HealthState(self.then), message, may_recover=self.then == "degraded")


class BundledRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    checks: tuple[Check, ...]
    groups: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()
    having: tuple[str, ...] = ()
    agreeing: tuple[str, ...] = ()

    def by_spec(self, live: Json) -> Health | None:
        """What the object's own settings decide, whatever its controller has seen."""
        checks = (
            each for each in self.checks if each.field.startswith(("/kind", "/spec", "/metadata"))
        )
        return next(filter(None, (_by_field(live, check) for check in checks)), None)

    def awaits_a_report(self, live: Json) -> bool:
        """Whether one of several controllers, such as a route's Gateways, has yet to catch up."""
        checks = (each for each in self.checks if each.under != "/status")
        return any(is_behind(live, each) for check in checks for each in _conditions(live, check))

    def by_status(self, live: Json) -> Health:
        if len({str(value) for pointer in self.agreeing for value in _at(live, pointer)}) > 1:
            return UNSEEN
        status, passed_over = status_of(live), False
        for check in self.checks:
            if check.field:
                if not is_behind(live, status) and (health := _by_field(live, check)):
                    return health
                continue
            for condition in _conditions(live, check):
                # Flux dates each condition, but its status only when a reconcile ends.
                if is_behind(live, condition if "observedGeneration" in condition else status):
                    passed_over = True
                else:
                    return check.health(said(condition))
        if passed_over or is_behind(live, status):
            return UNSEEN
        unmet = (said(each) for each in conditions_of(status) if each.get("status") != "True")
        message = status.get("message") or status.get("phase") or next(unmet, "not ready yet")
        return Health(HealthState.PROGRESSING, str(message))


@cache
def _rules() -> tuple[BundledRule, ...]:
    text = Path(__file__).with_suffix(".yaml").read_bytes()
    return msgspec.yaml.decode(text, type=tuple[BundledRule, ...])


def bundled_rule(live: Json) -> BundledRule | None:
    group, kind, *_ = ObjectKey.of(live)
    for rule in _rules() if "." in group else ():
        if kind in rule.kinds and (group in rule.groups or not rule.groups):
            return rule
        if any(value for pointer in rule.having for value in _at(live, pointer)):
            return rule
    return None


def _at(live: Json, pointer: str) -> list[Any]:
    found: list[Any] = [live]
    for step in pointer_steps(pointer):
        if step == "*":
            found = [item for each in found if isinstance(each, list) for item in each]
        else:
            found = [each[step] for each in found if isinstance(each, dict) and step in each]
    return found


def _by_field(live: Json, check: Check) -> Health | None:
    for value in _at(live, check.field):
        if value in check.values:
            details = _at(live, check.say) if check.say.startswith("/") else [check.say]
            parts = [value] if isinstance(value, str) and check.field.startswith("/status") else []
            return check.health(": ".join(map(str, filter(None, (*parts, *details)))))
    return None


def _conditions(live: Json, check: Check) -> Iterator[Json]:
    for holder in _at(live, check.under):
        for each in conditions_of(holder):
            named = each.get("type") == check.condition and each.get("status") in check.values
            if named and (not check.reason or each.get("reason") in check.reason):
                yield each
