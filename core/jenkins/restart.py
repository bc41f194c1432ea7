"""A restart: say what it costs, wait for builds, delete the pod, follow it back to health."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable

from core.cluster.errors import ApiError, Unreachable
from core.health.values import HealthState
from core.jenkins.checks.startup import operator_is_down
from core.jenkins.controller import Controller
from core.jenkins.http import JenkinsError
from core.jenkins.inspector import Inspection, Inspector
from core.jenkins.jenkins_home import home_after_restart
from core.jenkins.observed import ObservedJenkins, Skip
from core.jenkins.pod_differences import COMPARISONS
from core.jenkins.report import report_of
from core.jenkins.restart_loop import LOOP
from core.jenkins.sync_health import health_of
from core.jenkins.values import JenkinsAction, Verdict
from core.model.errors import GitopsError, Refused
from core.model.keys import Json
from core.model.kinds import is_terminating, uid_of
from core.model.resources import PODS
from core.model.text import counted, one_line

_POLL_SECONDS = 1.0
_DELETE_ATTEMPTS = 5


def _pod_to_delete(observed: ObservedJenkins) -> Json:
    try:
        return observed.lasting_pod
    except Skip as reason:
        raise Refused(
            f"Jenkins {observed.controller.title} cannot be restarted: {reason}"
        ) from None


async def _builds(inspector: Inspector, observed: ObservedJenkins) -> int | str:
    """How many are running, or why that is not known."""
    try:
        return await inspector.probe.running_builds(observed)
    except (Skip, JenkinsError) as reason:
        return one_line(str(reason))


async def propose_restart(inspector: Inspector, seen: Inspection) -> JenkinsAction:
    observed, pod = seen.observed, _pod_to_delete(seen.observed)
    builds, jenkins = await _builds(inspector, observed), observed.controller.jenkins
    impact = [f"pod {pod['metadata']['name']} is deleted; Jenkins is down until a new one is ready"]
    if isinstance(builds, str):
        impact.append(f"running builds are not known: {builds}")
    elif builds:
        impact.append(f"{counted(builds, 'running build')} will be interrupted, unless waited for")
    else:
        impact.append("no build is running")
    impact += home_after_restart(pod, jenkins)
    if jenkins and (last := jenkins.status.get("lastBackup")):
        impact.append(f"the last backup is number {last}")
    if observed.controller.has_bare_pod:
        if operator_is_down(observed):
            impact.append(
                "the operator is down, and nothing else makes a new pod: Jenkins stays down"
            )
        elif not observed.operators:
            impact.append("only the operator makes a new pod, and it was not seen running")
    for name in (LOOP, *COMPARISONS):
        check = seen.checks[name]
        if check.verdict is Verdict.FAIL and (name == LOOP or check.survives_restart):
            impact.append(f"a restart may not help: {check.evidence}")
            break
    return JenkinsAction(
        report_of(observed, seen.checks),
        "restart",
        inspector.client.transport.target.context,
        f"Restart Jenkins {observed.controller.title}",
        tuple(map(one_line, impact)),
        running_builds=None if isinstance(builds, str) else builds,
        deletes=True,
        uid=uid_of(pod),
    )


class Restart:
    def __init__(
        self,
        inspector: Inspector,
        action: JenkinsAction,
        report: Callable[[str], None],
        timeout: float,
    ) -> None:
        self._inspector, self._action, self._report = inspector, action, report
        self._timeout = timeout or math.inf
        self._said = ""

    async def run(self, seen: Inspection, *, wait_for_builds: bool) -> str:
        controller = seen.observed.controller
        observed = await self._clear_of_builds(seen.observed, wait_for_builds)
        began = math.floor(self._inspector.client.transport.server_time())
        seen.tracker.restarted_by_hand, seen.tracker.unmended = self._action.uid, None
        await self._delete(self._approved_pod(observed))
        if not self._action.follows:
            return f"Jenkins {controller.title} is restarting"
        return await self._follow(controller, began)

    def _say(self, text: str) -> None:
        if text != self._said:
            self._said = text
            self._report(text)

    def _approved_pod(self, observed: ObservedJenkins) -> Json:
        if uid_of(pod := _pod_to_delete(observed)) != self._action.uid:
            raise Refused(
                "the pod was replaced after the restart was proposed; nothing was deleted"
            )
        return pod

    async def _clear_of_builds(self, observed: ObservedJenkins, wait: bool) -> ObservedJenkins:
        deadline, approved = time.monotonic() + self._timeout, self._action.running_builds
        while True:
            self._approved_pod(observed)
            builds = await _builds(self._inspector, observed)
            if not wait:
                if isinstance(builds, int) and approved is not None and builds > approved:
                    raise Refused(
                        "a build started after the restart was proposed; nothing was deleted"
                    )
                return observed
            if builds == 0:
                return observed
            if isinstance(builds, str) and not self._said:
                raise Refused(f"cannot wait for builds, so nothing was deleted: {builds}")
            state = builds if isinstance(builds, str) else counted(builds, "running build")
            self._say(f"waiting for builds to finish: {state}")
            if time.monotonic() > deadline:
                raise Refused(f"gave up after {self._timeout:g} s ({state}); nothing was deleted")
            await asyncio.sleep(_POLL_SECONDS)
            observed = await self._inspector.observer.observe(observed.controller)

    async def _delete(self, pod: Json) -> None:
        client, metadata = self._inspector.client, pod["metadata"]
        self._say(f"deleting pod {metadata['name']}")
        for attempts_left in reversed(range(_DELETE_ATTEMPTS)):
            try:
                return await client.delete(PODS, pod, "background")
            except ApiError as error:
                if error.status != 409 or not attempts_left:
                    raise
            again = await client.get(PODS, metadata["namespace"], metadata["name"])
            if again is None or uid_of(again) != self._action.uid or is_terminating(again):
                return None  # it has gone, perhaps by our own request, whose reply was lost
            pod = again
        return None

    async def _follow(self, controller: Controller, began: float) -> str:
        deadline, title = time.monotonic() + self._timeout, controller.title
        while True:
            try:
                key = controller.key
                current = await self._inspector.read(key, controller.entry) if key else None
                if current is None:
                    raise GitopsError(f"Jenkins {title} was deleted during its restart")
                seen = await self._inspector.inspect(current, began)
                health = health_of(seen.observed, seen.checks, seen.tracker)
                state = health.message
                if uid_of(seen.observed.pod_or_none) == self._action.uid:
                    state = "the old pod is terminating"
                elif health.state is HealthState.HEALTHY:
                    return (
                        f"Jenkins {title} restarted, and is healthy{f' ({state})' if state else ''}"
                    )
                elif health.state is HealthState.DEGRADED:
                    raise GitopsError(f"Jenkins {title} restarted, but is not healthy: {state}")
            except Unreachable as error:
                state = str(error)
            self._say(f"waiting: {state}")
            if time.monotonic() > deadline:
                raise GitopsError(
                    f"the pod was deleted, but Jenkins {title} is not healthy after "
                    f"{self._timeout:g} s: {state}"
                )
            await asyncio.sleep(_POLL_SECONDS)
