"""Recognises a restart loop, from events and from the pods seen so far, and names its cause."""

from __future__ import annotations

import math
from collections.abc import Mapping

from msgspec import Struct, field

from core.jenkins.checks import RESTART_CAUSES
from core.jenkins.checks.drift import compare_pod
from core.jenkins.checks.finding import Finding, fail, ok, warn
from core.jenkins.checks.startup import RESTART_EVENT
from core.jenkins.observed import ObservedJenkins, known, readable
from core.jenkins.pod_differences import COMPARISONS
from core.jenkins.pods import is_ready
from core.jenkins.values import CheckResult, Verdict
from core.model.keys import dig
from core.model.kinds import container_states, is_terminating, uid_of
from core.model.text import counted
from core.model.times import created_at, event_time, parse_time

LOOP = "restart-loop"
_RESTARTS = 3
# A loop over plugins takes minutes for each turn.
_WINDOW = 30 * 60.0
_CALM_AFTER = 10 * 60.0


class RestartTracker(Struct):
    """What earlier looks at one controller saw. A looping pod is often gone before it is read."""

    pod: str | None = None
    pod_last_seen: float = 0.0
    replacements: list[float] = field(default_factory=list)
    # The pod that the user had deleted, whose successor is no sign of a loop.
    restarted_by_hand: str | None = None
    cause: tuple[float, str, str] | None = None
    # Since when the operator has had something to mend, and in which generation of the resource.
    unmended: tuple[object, float] | None = None
    health_asked: float = 0.0

    def note(self, observed: ObservedJenkins, checks: Mapping[str, CheckResult]) -> None:
        if pod := observed.pod_or_none:
            if self.pod not in (None, uid_of(pod), self.restarted_by_hand):
                recent = [when for when in self.replacements if when > observed.now - _WINDOW]
                self.replacements = [*recent, created_at(pod)]
            self.pod, self.pod_last_seen = uid_of(pod), observed.now
        if cause := _visible_cause(observed, checks):
            self.cause = observed.now, *cause


def _visible_cause(
    observed: ObservedJenkins, checks: Mapping[str, CheckResult]
) -> tuple[str, str] | None:
    pod, jenkins = observed.pod_or_none, observed.controller.jenkins
    # The checks pass over a terminating pod, but it still shows why it was deleted.
    doomed = pod and is_terminating(pod) and observed.controller.has_bare_pod
    for name in RESTART_CAUSES if jenkins else ("container-terminated", "pod-phase"):
        found: CheckResult | Finding = checks[name]
        if doomed and name in COMPARISONS:
            found = compare_pod(name, observed.jenkins, observed.pod)
        if found.verdict is Verdict.FAIL:
            return found.evidence, found.remedy
    return None


def restart_loop(observed: ObservedJenkins, tracker: RestartTracker, since: float) -> Finding:
    """Restarts before `since` do not count."""
    if observed.controller.body is None:
        known(observed.found_pod)
    since = max(since, observed.now - _WINDOW)
    seen = [when for when in tracker.replacements if when >= since]
    tallies = [
        (len(seen), max(seen, default=0.0), ""),
        _crashes(observed, since),
        _told(observed, since),
    ]
    count, last, _ = max(tallies)
    if count < _RESTARTS:
        known(observed.events)
        return ok(f"{counted(count, 'restart')} seen in the last 30 minutes")
    evidence = next((text for _, _, text in tallies if text), "its cause was not seen")
    remedy = "Read the operator's log." if observed.controller.jenkins else "Read the previous log."
    if tracker.cause and tracker.cause[0] >= since:
        _, evidence, remedy = tracker.cause
    story = f"{count} restarts in the last 30 minutes: {evidence}"
    if not _came_up(observed) or (tracker.cause and tracker.cause[0] >= observed.now):
        return fail(f"restart loop, {story}", remedy)
    return (
        warn(f"up now, after {story}", remedy) if observed.now - last < _CALM_AFTER else ok(story)
    )


def _came_up(observed: ObservedJenkins) -> bool:
    pod = observed.pod_or_none
    if pod is None or is_terminating(pod) or not is_ready(pod):
        return False
    by_operator = observed.controller.has_bare_pod
    return not by_operator or "baseConfigurationCompletedTime" in observed.jenkins.status


def _share(count: int, first: float, last: float, since: float) -> int:
    """How many of the occurrences between two times came after `since`, if evenly spread."""
    if last < since:
        return 0
    return count if first >= since else max(1, math.floor(count * (last - since) / (last - first)))


def _told(observed: ObservedJenkins, since: float) -> tuple[int, float, str]:
    """The operator's events about the resource. They are Normal, and may have no reason."""
    count, last, cause = 0, 0.0, ""
    for event in sorted(readable(observed.events), key=event_time):
        if RESTART_EVENT in event["message"] and (when := event_time(event)) >= since:
            first = parse_time(event.get("firstTimestamp") or event.get("eventTime")) or when
            count += _share(
                event.get("count") or dig(event, "series", "count") or 1, first, when, since
            )
            last, cause = when, event["message"].partition(":")[2].strip(" ;\n")
    return count, last, cause


def _crashes(observed: ObservedJenkins, since: float) -> tuple[int, float, str]:
    """Containers that the kubelet restarts in place, as in a StatefulSet."""
    tallies = [(0, 0.0, "")]
    for status in container_states(observed.pod_or_none or {}):
        ending = dig(status, "lastState", "terminated") or {}
        when = parse_time(ending.get("finishedAt")) or 0.0
        if count := _share(status.get("restartCount", 0), created_at(observed.pod), when, since):
            how = f"{ending.get('reason') or 'no reason'}, exit code {ending.get('exitCode')}"
            tallies.append((count, when, f"container {status['name']} ended with {how}"))
    return max(tallies)
