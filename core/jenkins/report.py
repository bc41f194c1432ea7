"""Sums a controller's checks up in one verdict and one line."""

from __future__ import annotations

from collections.abc import Mapping

from core.jenkins.observed import ObservedJenkins
from core.jenkins.restart_loop import LOOP
from core.jenkins.values import CheckResult, ControllerReport, Verdict
from core.model.keys import dig
from core.model.text import counted, one_line

Checks = Mapping[str, CheckResult]


def first_with(observed: ObservedJenkins, checks: Checks, verdict: Verdict) -> CheckResult | None:
    """In the operator's order, except that a cause goes before its symptoms."""
    jenkins = observed.controller.jenkins
    untouched = ("pod-present",) if jenkins and not jenkins.status else ()
    order = (LOOP, *untouched, "container-terminated", "containers", "pod-starting")
    names = (*order, *checks) if verdict is Verdict.FAIL else checks
    return next((checks[name] for name in names if checks[name].verdict is verdict), None)


def _seen_working(observed: ObservedJenkins, checks: Checks) -> bool:
    return observed.api_answers or checks["pod-ready"].verdict is Verdict.OK


def not_checked(checks: Checks) -> str:
    if not (unchecked := [check for check in checks.values() if check.unchecked]):
        return ""
    return f"{counted(len(unchecked), 'check')} could not run: {unchecked[0].evidence}"


def report_of(observed: ObservedJenkins, checks: Checks) -> ControllerReport:
    worst = (first_with(observed, checks, v) for v in (Verdict.FAIL, Verdict.WAIT, Verdict.WARN))
    if found := next(filter(None, worst), None):
        verdict, summary = found.verdict, found.evidence
        if not dig(observed.controller.body, "status") and observed.found_pod is None:
            summary = checks["pod-present"].evidence
    elif _seen_working(observed, checks):
        passed = counted(sum(c.verdict is Verdict.OK for c in checks.values()), "check")
        verdict, summary = (
            Verdict.OK,
            "; ".join(filter(None, (f"{passed} passed", not_checked(checks)))),
        )
    else:
        verdict, summary = Verdict.SKIP, not_checked(checks)
    controller = observed.controller
    return ControllerReport(
        one_line(controller.name),
        controller.namespace,
        controller.installed_by,
        controller.key,
        verdict,
        summary,
        tuple(checks.values()),
        controller.simulated,
    )
