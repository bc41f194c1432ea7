"""Recognises a restart loop, from events and from the pods seen so far, and names its cause."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from core.jenkins.checks import RESTART_CAUSES
from core.jenkins.checks.drift import compare_pod
from core.jenkins.checks.finding import Finding, fail, ok, warn
from core.jenkins.checks.startup import RESTART_EVENT
from core.jenkins.compare import COMPARISONS
from core.jenkins.facts import Facts, Skip, created_at, event_time, is_ready, known
from core.jenkins.resource import maps_in
from core.model.jenkins import CheckResult, Verdict
from core.model.keys import Json, dig
from core.model.kinds import is_terminating, uid_of
from core.model.text import counted
from core.model.times import parse_time

LOOP = "restart-loop"
_RESTARTS = 3
# A loop over plugins takes minutes for each turn.
_WINDOW = 30 * 60.0
_CALM_AFTER = 10 * 60.0


@dataclass
class Memory:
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

    def note(self, facts: Facts, checks: Mapping[str, CheckResult]) -> None:
        if pod := facts.pod_or_none:
            if self.pod not in (None, uid_of(pod), self.restarted_by_hand):
                recent = [when for when in self.replacements if when > facts.now - _WINDOW]
                self.replacements = [*recent, created_at(pod)]
            self.pod, self.pod_last_seen = uid_of(pod), facts.now
        if cause := _visible_cause(facts, checks):
            self.cause = facts.now, *cause


def _visible_cause(facts: Facts, checks: Mapping[str, CheckResult]) -> tuple[str, str] | None:
    pod, jenkins = facts.pod_or_none, facts.controller.jenkins
    # The checks pass over a terminating pod, but it still shows why it was deleted.
    doomed = pod and jenkins and is_terminating(pod) and not jenkins.uses_deployment
    for name in RESTART_CAUSES if jenkins else ("container-terminated", "pod-phase"):
        found: CheckResult | Finding = checks[name]
        if doomed and name in COMPARISONS:
            found = compare_pod(name, facts.jenkins, facts.pod)
        if found.verdict is Verdict.FAIL:
            return found.evidence, found.remedy
    return None


def restart_loop(facts: Facts, memory: Memory, since: float) -> Finding:
    """Restarts before `since` do not count."""
    if facts.controller.body is None:
        known(facts.found_pod)
    since = max(since, facts.now - _WINDOW)
    seen = [when for when in memory.replacements if when >= since]
    tallies = [(len(seen), max(seen, default=0.0), ""), _crashes(facts, since), _told(facts, since)]
    count, last, _ = max(tallies)
    if count < _RESTARTS:
        known(facts.events)
        return ok(f"{counted(count, 'restart')} seen in the last 30 minutes")
    evidence = next((text for _, _, text in tallies if text), "its cause was not seen")
    remedy = "Read the operator's log." if facts.controller.jenkins else "Read the previous log."
    if memory.cause and memory.cause[0] >= since:
        _, evidence, remedy = memory.cause
    story = f"{count} restarts in the last 30 minutes: {evidence}"
    if not _came_up(facts) or (memory.cause and memory.cause[0] >= facts.now):
        return fail(f"restart loop, {story}", remedy)
    return warn(f"up now, after {story}", remedy) if facts.now - last < _CALM_AFTER else ok(story)


def _came_up(facts: Facts) -> bool:
    pod, jenkins = facts.pod_or_none, facts.controller.jenkins
    if pod is None or is_terminating(pod) or not is_ready(pod):
        return False
    by_operator = jenkins is not None and not jenkins.uses_deployment
    return not by_operator or "baseConfigurationCompletedTime" in facts.jenkins.status


def _share(count: int, first: float, last: float, since: float) -> int:
    """How many of the occurrences between two times came after `since`, if evenly spread."""
    if last < since:
        return 0
    return count if first >= since else max(1, math.floor(count * (last - since) / (last - first)))


def _told(facts: Facts, since: float) -> tuple[int, float, str]:
    """The operator's events about the resource. They are Normal, and may have no reason."""
    events: list[Json] = [] if isinstance(facts.events, Skip) else facts.events
    count, last, cause = 0, 0.0, ""
    for event in sorted(events, key=event_time):
        if RESTART_EVENT in event["message"] and (when := event_time(event)) >= since:
            first = parse_time(event.get("firstTimestamp") or event.get("eventTime")) or when
            count += _share(
                event.get("count") or dig(event, "series", "count") or 1, first, when, since
            )
            last, cause = when, event["message"].partition(":")[2].strip(" ;\n")
    return count, last, facts.redact(cause)[:400]


def _crashes(facts: Facts, since: float) -> tuple[int, float, str]:
    """Containers that the kubelet restarts in place, as in a StatefulSet."""
    tallies = [(0, 0.0, "")]
    for group in ("initContainerStatuses", "containerStatuses"):
        for status in maps_in(dig(facts.pod_or_none, "status", group)):
            ending = dig(status, "lastState", "terminated") or {}
            when = parse_time(ending.get("finishedAt")) or 0.0
            if count := _share(status.get("restartCount", 0), created_at(facts.pod), when, since):
                how = f"{ending.get('reason') or 'no reason'}, exit code {ending.get('exitCode')}"
                tallies.append((count, when, f"container {status['name']} ended with {how}"))
    return max(tallies)
