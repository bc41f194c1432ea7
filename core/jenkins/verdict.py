"""From the checks to one verdict for a person, and to one health state for a sync."""

from __future__ import annotations

from collections.abc import Mapping

from core.jenkins.checks import RESTART_CAUSES
from core.jenkins.observed import PATIENCE, ObservedApi, ObservedJenkins, created_at, ready_at
from core.jenkins.restart_loop import LOOP, RestartTracker
from core.model.health import Health, HealthState
from core.model.jenkins import CheckResult, ControllerReport, Verdict
from core.model.keys import dig
from core.model.text import counted, one_line

Checks = Mapping[str, CheckResult]

# Failures that the operator answers by making an object or a new pod.
_MENDED = frozenset(
    {"credentials-secret", "configmaps", "rbac", "extra-rbac", "services", "pod-present"}
    | set(RESTART_CAUSES)
)
# Warnings that mean that the operator has more to do.
_UNFINISHED = ("recovery-once", "base-groovy")
# Time for the operator to react to a change, and for a ready Jenkins to load its users.
_SETTLING = 30.0


def _first(observed: ObservedJenkins, checks: Checks, verdict: Verdict) -> CheckResult | None:
    """In the operator's order, except that a cause goes before its symptoms."""
    jenkins = observed.controller.jenkins
    untouched = ("pod-present",) if jenkins and not jenkins.status else ()
    order = (LOOP, *untouched, "container-terminated", "containers", "pod-starting")
    names = (*order, *checks) if verdict is Verdict.FAIL else checks
    return next((checks[name] for name in names if checks[name].verdict is verdict), None)


def _seen_working(observed: ObservedJenkins, checks: Checks) -> bool:
    answered = isinstance(observed.api, ObservedApi) and observed.api.failure is None
    return answered or checks["pod-ready"].verdict is Verdict.OK


def _not_checked(checks: Checks) -> str:
    if not (blind := [check for check in checks.values() if check.blind]):
        return ""
    return f"{counted(len(blind), 'check')} could not run: {blind[0].evidence}"


def report_of(observed: ObservedJenkins, checks: Checks) -> ControllerReport:
    worst = (_first(observed, checks, v) for v in (Verdict.FAIL, Verdict.WAIT, Verdict.WARN))
    if found := next(filter(None, worst), None):
        verdict, summary = found.verdict, found.evidence
        if not dig(observed.controller.body, "status") and observed.found_pod is None:
            summary = checks["pod-present"].evidence
    elif _seen_working(observed, checks):
        passed = counted(sum(c.verdict is Verdict.OK for c in checks.values()), "check")
        verdict, summary = (
            Verdict.OK,
            "; ".join(filter(None, (f"{passed} passed", _not_checked(checks)))),
        )
    else:
        verdict, summary = Verdict.SKIP, _not_checked(checks)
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


def health_of(observed: ObservedJenkins, checks: Checks, tracker: RestartTracker) -> Health:
    """Degraded ends a sync, so it is kept for what waiting will not mend."""
    failed = [check for check in checks.values() if check.verdict is Verdict.FAIL]
    report = report_of(observed, checks)
    mendable = [check for check in failed if check.id in _MENDED]
    generation = dig(observed.controller.body, "metadata", "generation")
    # After a pause in the asking, an old fault cannot be told from a new one.
    if not mendable or observed.now - tracker.health_asked > PATIENCE:
        tracker.unmended = None
    if mendable and (tracker.unmended is None or tracker.unmended[0] != generation):
        tracker.unmended = generation, observed.now
    tracker.health_asked = observed.now
    if failed:
        if cause := _hopeless(observed, checks, failed, tracker):
            return Health(HealthState.DEGRADED, cause.evidence)
        return Health(HealthState.PROGRESSING, report.summary)
    if report.verdict is Verdict.WAIT:
        return Health(HealthState.PROGRESSING, report.summary)
    if checks["pod-ready"].verdict is not Verdict.OK:
        return Health(HealthState.UNKNOWN, checks["pod-ready"].evidence)
    if pending := _unfinished(observed, checks):
        return Health(HealthState.PROGRESSING, pending)
    remark = report.summary if report.verdict is Verdict.WARN else _not_checked(checks)
    return Health(HealthState.HEALTHY, remark)


def _hopeless(
    observed: ObservedJenkins, checks: Checks, failed: list[CheckResult], tracker: RestartTracker
) -> CheckResult | None:
    jenkins = observed.controller.jenkins
    if jenkins and not jenkins.status and observed.found_pod is None:
        return None  # the operator may itself be on its way
    pod = observed.pod_or_none
    if checks[LOOP] in failed:
        # A pod that shows no fault so far may be the one that ends the loop.
        clean = len(failed) == 1 and checks["pod-terminating"].verdict is Verdict.OK
        return None if clean else checks[LOOP]
    if tracker.unmended:
        overdue = observed.now - tracker.unmended[1] > PATIENCE
        return _first(observed, checks, Verdict.FAIL) if overdue else None
    if checks["pod-starting"] in failed:
        return checks["pod-starting"]
    last_move = max(jenkins.changed_at if jenkins else 0.0, ready_at(pod) if pod else observed.now)
    return failed[0] if observed.now - last_move > _SETTLING else None


def _unfinished(observed: ObservedJenkins, checks: Checks) -> str | None:
    for name in _UNFINISHED:
        if checks[name].verdict is Verdict.WARN:
            return checks[name].evidence
    if (jenkins := observed.controller.jenkins) is None or jenkins.uses_deployment:
        return None
    if not jenkins.status.get("baseConfigurationCompletedTime"):
        return "the operator has not finished the base configuration"
    just_changed = created_at(observed.pod) < jenkins.changed_at > observed.now - _SETTLING
    if just_changed and checks["plugins"].blind:
        return "the plugins cannot be checked, so the operator is given time to react"
    return None
