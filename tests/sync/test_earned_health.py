"""Health is earned: by staying up, by a status that is understood, and again before a prune."""

import asyncio
import json

import pytest

from core.concurrency import stop
from core.health.rules import health_of
from core.health.uptime import may_be_new, settles_at
from core.model.times import format_time
from core.operations.workspace import Workspace
from core.session import watched_plan
from tests.console.project import Shop
from tests.support.manifests import manifest, pod, workload
from tests.support.site import annotated, config_map, definition


def widget(spec=None, **status):
    return manifest("a.example/v1", "Widget", "w", spec=spec or {}, status=status)


def with_conditions(*texts, **status):
    """From TYPE=STATUS or TYPE=STATUS:REASON."""
    parts = (f"{text}:".replace("=", ":").split(":") for text in texts)
    listed = [{"type": each[0], "status": each[1], "reason": each[2]} for each in parts]
    return widget(conditions=listed, **status)


@pytest.mark.parametrize(
    ("body", "state", "holds_a_wave"),
    [
        (widget(phase="Running"), "healthy", False),
        (widget(phase="Failed"), "degraded", True),
        (widget(state="ConfigError"), "degraded", True),
        (widget(PostgresClusterStatus="UpdateFailed"), "degraded", True),
        (widget(phase="Ready", health="red"), "degraded", True),
        (widget(health={"status": "Degraded"}), "degraded", True),
        (widget(status="UPDATING"), "progressing", True),
        (widget(phase="NotReady"), "progressing", True),
        (widget(ready=False), "progressing", True),
        (widget({"replicas": 3}, readyReplicas=2), "progressing", True),
        (widget({"replicas": 3}, readyReplicas=3), "healthy", False),
        (widget({"paused": True}, phase="Running"), "suspended", False),
        (widget(phase="Frobnicated"), "unknown", False),
        (widget(phase="Running", health="yellow"), "unknown", False),
        (widget(leader="a"), "unknown", False),
        (widget(), "suspended", False),
        (with_conditions("Ready=True"), "healthy", False),
        (with_conditions("Ready=False"), "progressing", True),
        (with_conditions("Ready=True", "Degraded=True"), "degraded", True),
        (with_conditions("Ready=True", "Degraded=False", "BackupReady=False"), "healthy", False),
        (with_conditions("Available=False:DeployFailed"), "degraded", True),
        (with_conditions("example.com/SubmissionError=True"), "degraded", True),
        (with_conditions("Failure=True", "Failure=False", "Available=True"), "healthy", False),
        (with_conditions("Available=True", "PodsHealthy=False"), "unknown", False),
        (with_conditions("Scheduled=True"), "unknown", False),
    ],
)
def test_a_custom_kind_without_a_rule(body, state, holds_a_wave):
    health = health_of(body)
    assert (health.state, not health.settled, health.failed) == (state, holds_a_wave, False)


def running(body, written, *started):
    """The workload as the server has it, and its pods, all made at 100."""
    entry = {"fieldsV1": {"f:status": {}}, "time": format_time(written)}
    live = body | {"metadata": body["metadata"] | {"uid": "u", "managedFields": [entry]}}
    owner = {"uid": "other", "kind": "ReplicaSet", "name": "web-5d9c"}
    metadata = {"creationTimestamp": format_time(100), "ownerReferences": [owner]}
    states = ({"running": {"startedAt": format_time(at)}} if at else {} for at in started)
    statuses = ({"containerStatuses": [{"name": "main", "state": each}]} for each in states)
    spec = body["spec"]["template"]["spec"]
    return live, [{"metadata": metadata, "spec": spec, "status": each} for each in statuses]


UNPROBED = workload("Deployment", "web", probed=False)


@pytest.mark.parametrize(
    ("body", "written", "started", "counts_at"),
    [
        (UNPROBED, 200, (150, 199), 205),
        (UNPROBED, 200, (150,), 156),  # the status moved for another reason
        (UNPROBED, 200, (None,), 207),  # it has crashed, and the workload does not know yet
        (UNPROBED, 200, (40,), 106),  # the node's clock is behind
        (UNPROBED, 200, (), 206),  # its pods cannot be listed
        (UNPROBED, 180, (150,), None),
        (workload("Deployment", "web"), 200, (199,), None),
        (workload("Deployment", "web", 0, probed=False), 200, (), None),
    ],
)
def test_when_a_container_has_stayed_up(body, written, started, counts_at):
    live, pods = running(body, written, *started)
    assert (settles_at(live, pods, 201) if may_be_new(live, 201) else None) == counts_at


def test_a_release_that_is_ready_for_a_moment_prunes_nothing(site):
    site.deploy(workload("Deployment", "web"))
    site.commit(workload("Deployment", "next", probed=False, outcome="crash", delay="2s"))
    assert "next" in site.sync("--timeout", "8s", code=1).err.rpartition("failed:")[2]
    assert site.get("Deployment", "web")


def test_a_new_container_must_stay_up_and_an_unchanged_one_adds_no_wait(site):
    assert "only just started" in site.deploy(UNPROBED, pod("p", probed=False)).err
    assert "waiting" not in site.deploy(UNPROBED, pod("p", probed=False), config_map("c")).err


@pytest.mark.parametrize("leaves", [True, False], ids=["before a prune", "before success"])
def test_what_fails_during_a_later_wave_fails_the_sync(site, kube, leaves):
    first, slow = pod("first"), annotated(pod("slow", outcome="unready"), sync_wave=1)
    site.deploy(first, config_map("old"))
    site.commit(first, slow, *[config_map("old")] * (not leaves))
    with site.spawn("sync", "--yes") as process:
        process.says("slow: waiting")
        kube.delete("v1", "Pod", "first", site.namespace, wait=True)
        mended = {"annotations": {"sandbox.gitops-tui/outcome": None}}
        site.edit("Pod", "slow", {"metadata": mended})
        assert process.wait(60) == 1
        assert "first: it was deleted" in process.said()
    assert site.get("ConfigMap", "old")


def test_a_status_that_is_not_understood_holds_no_wave_and_is_not_called_healthy(site):
    group = f"{site.namespace}.example"
    odd = manifest(f"{group}/v1", "Widget", "odd", status={"phase": "Frobnicated"})
    site.deploy(definition(group), odd, manifest(f"{group}/v1", "Widget", "data"))
    (project,) = json.loads(site.run("status", "-o", "json").expect(2).out)["projects"]
    health = {each["name"]: each["health"] for each in project["objects"]}
    assert (health["odd"], health["data"]) == ("unknown", "healthy")


async def test_a_live_view_ends_its_wait_for_a_controller_that_never_reports(site, monkeypatch):
    group = f"{site.namespace}.example"
    site.commit(definition(group, status=True), manifest(f"{group}/v1", "Widget", "w"))
    monkeypatch.setattr(watched_plan, "REACTION_SECONDS", 5)
    shop = Shop(site.repo, site.namespace, site.kube)
    workspace, seen = Workspace(shop.selection()), []
    following = asyncio.create_task(workspace.follow())
    try:
        with site.spawn("sync", "--yes", "--no-wait"):
            async with asyncio.timeout(90):
                while "suspended" not in seen:
                    await asyncio.sleep(0.1)
                    views = (project.view.health for project in workspace.projects)
                    seen += [h.state for v in views for key, h in v.items() if key.name == "w"]
    finally:
        await stop([following])
        await workspace.close()
    assert "healthy" not in seen


def test_the_cause_of_a_wait_is_the_newest_warning_however_it_is_dated(site, kube):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    body = manifest("v1", "PersistentVolumeClaim", "data", spec=claim)
    site.commit(annotated(body, {"sandbox.gitops-tui/ignore": "true"}))
    site.sync("--no-wait")
    about = {"kind": body["kind"], "name": "data", "namespace": site.namespace}
    about["uid"] = site.uid(body["kind"], "data")
    newer = {"eventTime": "2100-01-02T00:00:00.000000Z", "action": "Bind"}
    newer |= {"reportingComponent": "a.example/b", "reportingInstance": "c"}
    for name, dated in ("older", {"lastTimestamp": "2100-01-01T00:00:00Z"}), ("newer", newer):
        fields = {"type": "Warning", "reason": "Late", "message": f"the {name} one", **dated}
        event = manifest("v1", "Event", name, involvedObject=about, **fields)
        kube.apply(event, namespace=site.namespace)
    assert "the newer one" in site.run("status").expect(1).text
