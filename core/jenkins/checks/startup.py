"""The pod's way from absent to ready."""

from __future__ import annotations

import re

from core.jenkins.checks.finding import Finding, fail, joined, ok, wait, warn
from core.jenkins.custom_resource import MASTER
from core.jenkins.jenkins_opts import operator_crash
from core.jenkins.observed import PATIENCE, ObservedJenkins, Skip, known, readable
from core.jenkins.pods import is_ready, stopped_containers
from core.model.keys import Json, dig, maps_at
from core.model.kinds import is_terminating
from core.model.times import created_at, event_time

RESTART_EVENT = "Jenkins master pod restarted by"
_PLUGIN_CONFLICT = re.compile(
    r"Plugin ([\w.-]+):\S+(?: \(via [^)]*\))? depends on ([\w.-]+):([^\s,]+), "
    r"but there is an older version defined on the top level"
)


def _warnings(events: list[Json], since: float) -> list[str]:
    """The newest first."""
    texts = []
    for event in sorted(events, key=event_time, reverse=True):
        if event.get("type") != "Normal" and event_time(event) >= since:
            part = dig(event, "involvedObject", "fieldPath")
            texts.append(f"{event['message']}{f' ({part})' if part else ''}")
    return list(dict.fromkeys(texts))


def operator_is_down(observed: ObservedJenkins) -> bool:
    available = (dig(each, "status", "availableReplicas") for each in observed.operators)
    return bool(observed.operators) and not any(available)


def pod_present(observed: ObservedJenkins) -> Finding:
    if pod := known(observed.found_pod):
        return ok(f"pod {pod['metadata']['name']} exists")
    controller, jenkins = observed.controller, observed.controller.jenkins
    evidence = f"pod {controller.pod_name} does not exist"
    if not jenkins and dig(controller.body, "spec", "replicas") == 0:
        return fail(f"{evidence}: the StatefulSet is scaled to 0", "Scale it to 1.")
    began = (jenkins and jenkins.provisioned_at) or created_at(controller.body or {})
    restarts = [event for event in readable(observed.events) if RESTART_EVENT in event["message"]]
    signs = map(event_time, restarts + readable(observed.pod_events))
    last_sign = max(began, observed.pod_last_seen, *signs)
    causes = _warnings(readable(observed.events), last_sign)[:2]
    remedy = "Look at the StatefulSet's events."
    if jenkins:
        remedy = (
            "The operator is down, watches another namespace or rejects the resource: read its log."
        )
        if jenkins.containers[0].get("name") != MASTER:
            causes.insert(0, f"the resource's first container is not named {MASTER}")
        if crash := operator_crash(jenkins.containers[0]):
            causes.insert(0, f"{crash}, which crashes the operator")
        if operator_is_down(observed):
            causes.append("the operator has no available replica")
        elif not jenkins.status:
            causes.append("the operator has not got to this resource")
    evidence = ": ".join(filter(None, (evidence, joined(causes))))
    return fail(evidence, remedy) if observed.now - last_sign > PATIENCE else wait(evidence)


def pod_starting(observed: ObservedJenkins) -> Finding:
    pod = observed.pod
    if dig(pod, "status", "phase") != "Pending":
        return ok("the pod is past Pending")
    by_operator = observed.controller.has_bare_pod
    began = observed.jenkins.provisioned_at if by_operator else created_at(pod)
    if began is None:
        return wait("the pod is Pending, and the operator has not recorded when it began")
    if observed.now - began <= PATIENCE:
        return wait("the pod has been Pending for under 2 minutes")
    evidence = "the pod has been Pending for over 2 minutes"
    if isinstance(observed.pod_events, Skip):
        return warn(f"{evidence}; {observed.pod_events}", "Ask for the pod's events.")
    if not (warnings := _warnings(observed.pod_events, began)):
        return warn(f"{evidence}, with no warning event", "A large image may still be on its way.")
    stuck = " The operator has stopped retrying: restart the pod if it stays Pending."
    return fail(
        f"{evidence}: {joined(warnings, 3)}", f"Mend what the events name.{stuck * by_operator}"
    )


def pod_terminating(observed: ObservedJenkins) -> Finding:
    if not is_terminating(observed.pod):
        return ok("the pod is not being deleted")
    backs_up = dig(observed.controller.body, "spec", "backup", "makeBackupBeforePodDeletion")
    return wait(f"the pod is terminating{'; a final backup may be running' if backs_up else ''}")


def container_terminated(observed: ObservedJenkins) -> Finding:
    # Containers end when their pod is deleted, and that is no fault.
    if not (stopped := stopped_containers(observed.lasting_pod)):
        return ok("no container has ended")
    for name, _ in stopped:
        if conflicts := list(dict.fromkeys(_PLUGIN_CONFLICT.findall(observed.logs.get(name, "")))):
            needs = joined([f"{a} needs {b} at {version}" for a, b, version in conflicts], 3)
            source = "the resource" if observed.controller.jenkins else "plugins.txt"
            return fail(
                f"plugin installation failed in container {name}: {needs}, "
                f"but {source} pins an older one",
                "Raise that pin.",
            )
    endings = [
        f"container {name} ended with {ending.get('reason') or 'no reason'}, "
        f"exit code {ending.get('exitCode', 'unknown')}"
        for name, ending in stopped
    ]
    starved = any(ending.get("reason") == "OOMKilled" for _, ending in stopped)
    remedy = "Raise its memory limit, or lower the JVM's heap." if starved else "Read its log."
    recreated = " The operator will recreate the pod." if observed.controller.jenkins else ""
    return fail(joined(endings), remedy + recreated)


def pod_ready(observed: ObservedJenkins) -> Finding:
    pod = observed.lasting_pod
    if is_ready(pod):
        return ok("every container is ready")
    statuses = {each["name"]: each for each in maps_at(pod, "status", "containerStatuses")}
    unready = []
    for name in (container["name"] for container in pod["spec"]["containers"]):
        if not dig(statuses, name, "ready"):
            reason = dig(statuses, name, "state", "waiting", "reason")
            unready.append(f"container {name} is not ready{f' ({reason})' if reason else ''}")
    return wait(joined(unready) or f"the pod is {dig(pod, 'status', 'phase')}")
