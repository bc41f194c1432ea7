"""From no pod to a ready one, and restart loops."""

import time

from core.jenkins.pod_differences import COMPARISONS
from core.model.times import format_time

LOOP = "restart-loop"


async def test_an_absent_pod_is_awaited_and_then_fails(rig):
    rig.install()
    rig.event("Jenkins", rig.name, "Validation of base configuration failed \x1b[2J")
    seen = await rig.look()
    seen.says("pod-present", "wait", "has not got to this resource", "Validation", "\\x1b[2J")
    assert {"image", "pod-ready", "api-url", "plugins"} <= seen.having("skip")
    rig.monitors.ahead = 130
    (await rig.look()).says("pod-present", "fail", "operator is down")


async def test_a_pod_that_was_just_seen_is_awaited_however_old(rig):
    rig.start().status(provisionStartTime=format_time(time.time() - 86400))
    await rig.look()
    rig.delete_pod()
    (await rig.look()).says("pod-present", "wait")
    (await rig.look(rig.monitors(namespace=rig.namespace))).says("pod-present", "fail")


async def test_pending(rig):
    rig.start().container_state({"waiting": {"reason": "ContainerCreating"}}, phase="Pending")
    seen = await rig.look()
    seen.says("pod-starting", "wait", "under 2 minutes")
    seen.says("pod-ready", "wait", "jenkins-master is not ready (ContainerCreating)")
    seen.says("api-url", "skip", "Pending")

    rig.status(provisionStartTime=format_time(time.time() - 200))
    rig.event("Pod", rig.pod_name, "before it began", ago=300)
    rig.event("Pod", rig.pod_name, "pulling", "Normal")
    rig.event("Pod", f"{rig.pod_name}2", "another pod's")
    (await rig.look()).says("pod-starting", "warn", "no warning event")

    rig.event("Pod", rig.pod_name, "Failed to pull image", part="spec.containers{jenkins-master}")
    newer = {"reportingComponent": "s", "reportingInstance": "s", "action": "a", "reason": "r"}
    newer |= {"lastTimestamp": None, "eventTime": format_time(time.time(), micro=True)}
    rig.event("Pod", rig.pod_name, "0/3 nodes are available", **newer)
    seen = await rig.look()
    seen.says("pod-starting", "fail", "pull image (spec.containers{jenkins-master})", "0/3 nodes")
    assert (await rig.health()).state == "degraded"

    rig.status(provisionStartTime=None)
    (await rig.look()).says("pod-starting", "wait", "not recorded")


async def test_no_container_status_is_not_ready(rig):
    rig.start().pod_status(containerStatuses=None)
    (await rig.look()).says("pod-ready", "wait", "jenkins-master")


async def test_a_container_that_ended(rig):
    rig.start().container_state(
        {"terminated": {"reason": "OOMKilled", "exitCode": 137}}, phase="Failed"
    )
    seen = await rig.look()
    seen.says("pod-phase", "fail", "Failed")
    seen.says("container-terminated", "fail", "OOMKilled, exit code 137", "memory limit")
    assert "OOMKilled" in seen.report.summary


async def test_a_terminating_pod_is_not_compared(rig):
    rig.pod_container["image"] = "example.invalid/old"
    rig.start().delete_pod(grace=600)
    seen = await rig.look()
    seen.says("pod-terminating", "wait")
    assert {"pod-phase", "credentials-hash", *COMPARISONS} <= seen.having("skip")
    assert seen.report.verdict == "wait"
    rig.delete_pod()


async def test_a_loop_is_read_from_events_when_the_pod_has_gone(rig):
    rig.start().restart_events("Env has changed", 4000, 3000, 30, 20)
    (await rig.look()).says(LOOP, "ok", "2 restarts")
    rig.restart_events("Jenkins pod volumes have changed", 10)
    (await rig.look()).says(LOOP, "warn", "up now, after 3 restarts")
    rig.delete_pod()
    seen = await rig.look()
    seen.says(LOOP, "fail", "3 restarts", "Jenkins pod volumes have changed")
    assert seen.report.summary.startswith("restart loop")


async def test_a_repeated_event_counts_each_time(rig):
    rig.install()
    message = "Jenkins master pod restarted by operator:; Env has changed"
    first = format_time(time.time() - 60)
    rig.event("Jenkins", rig.name, message, "Normal", count=12, firstTimestamp=first)
    (await rig.look()).says(LOOP, "fail", "12 restarts in the last 30 minutes: Env has changed")


async def test_a_loop_is_recognised_from_its_pods_and_keeps_its_cause(rig):
    rig.pod_container["env"].append({"name": "INJECTED", "value": "x"})
    rig.start()
    for _ in range(3):
        (await rig.look()).says(LOOP, "ok")
        assert (await rig.health()).state == "progressing"
        rig.delete_pod()
        rig.create_pod()
    rig.delete_pod(grace=600)
    (await rig.look()).says(LOOP, "fail", "3 restarts", "env[INJECTED]", "Stop the injection")
    rig.delete_pod()
    health = await rig.health()
    assert (health.state, "env[INJECTED]" in health.message) == ("degraded", True)


async def test_a_secrets_value_is_hidden_without_hiding_the_loop(rig):
    rig.install()
    values = {"branch": "master", "password": "hunter2-hunter2"}
    rig.monitors.clients[0].transport.redactor.learn(
        {"apiVersion": "v1", "kind": "Secret", "stringData": values}
    )
    rig.restart_events("Env has changed to hunter2-hunter2", 3, 2, 1)
    (await rig.look()).says(LOOP, "fail", "Env has changed to (hidden)")
