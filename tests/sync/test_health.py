"""Health as syncs and `status` see it, on the real API server."""

import json

import pytest

from tests.support.manifests import manifest, workload
from tests.support.site import definition, hook


def health(site):
    (project,) = json.loads(site.run("status", "-o", "json").out)["projects"]
    (found,) = project["objects"]
    return found["health"], found["message"]


@pytest.fixture
def install(kube):
    installed = []

    def install(group, kind):
        installed.append(kube.apply(definition(group, kind, status=True)))
        kube.path(f"{group}/v1", kind)

    yield install
    for each in installed:
        kube.delete(each["apiVersion"], each["kind"], each["metadata"]["name"], wait=True)


def report(site, body, **status):
    place = body["apiVersion"], body["kind"], body["metadata"]["name"], site.namespace
    site.kube.patch(*place, {"status": status}, subresource="status")


def test_a_rollback_is_not_failed_by_the_deadline_of_the_rollout_before(site):
    def web(**script):
        body = workload("Deployment", "web", 1, **script)
        body["spec"]["progressDeadlineSeconds"] = 2
        return body

    alarm = hook("alarm", "SyncFail")
    good = site.commit(web(), alarm)
    site.sync()
    site.commit(web(outcome="crash"))
    assert "ProgressDeadlineExceeded" in site.sync(code=1).text
    site.run("rollback", "--to", good, "--yes", "--timeout", "60s").expect(0)
    assert site.get("Job", "alarm") is None


def test_a_degraded_rollout_is_degraded(site, install):
    install("argoproj.io", "Rollout")
    site.commit(rollout := manifest("argoproj.io/v1", "Rollout", "web", spec={"replicas": 1}))
    site.sync("--no-wait")
    assert health(site)[0] == "progressing"
    report(site, rollout, phase="Degraded", message="aborted", observedGeneration="1")
    assert health(site) == ("degraded", "Degraded: aborted")
    assert "Degraded: aborted" in site.sync(code=1).text


def test_a_crash_loop_is_degraded(site):
    site.commit(workload("Deployment", "web", 1, outcome="crash"))
    site.sync("--no-wait")
    site.kube.wait_for(lambda: health(site)[0] == "degraded")
    assert health(site)[1].endswith("CrashLoopBackOff")


def test_a_sync_outwaits_an_old_success_and_a_failure_that_may_pass(site, install):
    def external(key):
        return manifest("external-secrets.io/v1", "ExternalSecret", "db", spec={"key": key})

    def ready(status, reason):
        report(
            site, external(""), conditions=[{"type": "Ready", "status": status, "reason": reason}]
        )

    install("external-secrets.io", "ExternalSecret")
    site.commit(external("old"))
    site.sync("--no-wait")
    site.commit(external("new"))
    ready("True", "SecretSynced")  # most often within the second of the write, so times cannot tell
    with site.spawn("sync", "--yes") as process:
        process.says("has not seen the change yet")
        ready("False", "SecretSyncedError")
        process.says("SecretSyncedError")
        ready("True", "SecretSynced")
        assert process.wait(60) == 0
