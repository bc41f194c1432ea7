"""A controller's health, as a sync waits for it."""

from __future__ import annotations

from core.health.values import Health, HealthState
from core.jenkins.checks import RESTART_CAUSES
from core.jenkins.observed import PATIENCE, ObservedJenkins
from core.jenkins.pods import ready_at
from core.jenkins.report import Checks, first_with, not_checked, report_of
from core.jenkins.restart_loop import LOOP, RestartTracker
from core.jenkins.values import CheckResult, Verdict
from core.model.keys import dig
from core.model.times import created_at

# Failures that the operator answers by making an object or a new pod.
_MENDED = frozenset(
    {"credentials-secret", "configmaps", "rbac", "extra-rbac", "services", "pod-present"}
    | set(RESTART_CAUSES)
)
# Warnings that mean that the operator has more to do.
_UNFINISHED = ("recovery-once", "base-groovy")
# Time for the operator to react to a change, and for a ready Jenkins to load its users.
_SETTLING = 30.0


def health_of(observed: ObservedJenkins, checks: Checks, tracker: RestartTracker) -> Health:
    """Degraded is kept for what waiting is unlikely to mend."""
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
        if cause := _lasting_failure(observed, checks, failed, tracker):
            return Health(HealthState.DEGRADED, cause.evidence)
        return Health(HealthState.PROGRESSING, report.summary)
    if report.verdict is Verdict.WAIT:
        return Health(HealthState.PROGRESSING, report.summary)
    if checks["pod-ready"].verdict is not Verdict.OK:
        return Health(HealthState.UNKNOWN, checks["pod-ready"].evidence)
    if pending := _unfinished(observed, checks):
        return Health(HealthState.PROGRESSING, pending)
    remark = report.summary if report.verdict is Verdict.WARN else not_checked(checks)
    return Health(HealthState.HEALTHY, remark)


def _lasting_failure(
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
        return first_with(observed, checks, Verdict.FAIL) if overdue else None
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
    if just_changed and checks["plugins"].unchecked:
        return "the plugins cannot be checked, so the operator is given time to react"
    return None
