"""Order, waiting and health, on a real API server."""

import json

import pytest

from tests.support.manifests import job, manifest, pod, workload
from tests.support.site import annotated, config_map, definition, hook, placed, secret

DEPENDS_ON = "config.kubernetes.io/depends-on"


def written(site, audit):
    return list(dict.fromkeys(each.name for each in site.writes(audit)))


def test_phases_waves_kinds_and_prunes_run_in_order(site, audit):
    site.deploy(config_map("old"))
    audit.clear()
    site.deploy(
        hook("post", "PostSync"),
        annotated(config_map("late"), sync_wave=2),
        workload("Deployment", "web"),
        config_map("map"),
        secret("secret", a="b"),
        annotated(config_map("early"), sync_wave=-1),
        hook("pre"),
        hook("on-failure", "SyncFail"),
    )
    assert written(site, audit) == ["pre", "early", "secret", "map", "web", "late", "old", "post"]


@pytest.mark.parametrize("flags", [(), ("--no-wait",)])
def test_a_wave_that_never_gets_healthy_holds_the_next_and_says_why(site, flags):
    site.deploy(config_map("old"))
    site.commit(
        workload("Deployment", "web", 2, outcome="image-pull"),
        annotated(config_map("next"), sync_wave=1),
    )
    said = site.sync("--timeout", "4s", *flags, code=1).err.splitlines()[-1]
    assert "timed out (--timeout of 4s): 0 of 2 ready; pod web-" in said
    assert "ImagePull" in said
    assert (site.get("ConfigMap", "next"), bool(site.get("ConfigMap", "old"))) == (None, True)
    assert site.history()[0]["result"] == "failed"


def test_the_last_wave_is_awaited_unless_told_not_to(site):
    site.configure(reconcile_timeout="1s")
    site.deploy(config_map("old"))
    site.commit(workload("Deployment", "web", outcome="unready"))
    assert "reconcile_timeout of 1s" in site.sync(code=1).err
    site.sync("--no-wait")
    site.kube.wait_for(lambda: site.get("ConfigMap", "old") is None)
    status = json.loads(site.run("status", "-o", "json").expect(1).out)["projects"][0]
    assert (status["sync"], status["health"]) == ("in_sync", "progressing")


def test_a_degraded_object_does_not_hold_back_the_rest_of_its_wave(site):
    broken = pod("broken", outcome="crash")
    site.commit(broken)
    site.sync(code=1)
    site.commit(broken, workload("Deployment", "between"), job("cure"))
    assert "broken" in site.sync(code=1).err
    assert site.get("Job", "cure")


def test_every_built_in_kind_is_followed_to_health(site):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    backend = {"service": {"name": "lb", "port": {"number": 80}}}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "deployment"}
    site.deploy(
        *(
            workload(kind, kind.lower(), delay="300ms")
            for kind in ("Deployment", "StatefulSet", "DaemonSet")
        ),
        job("job", delay="300ms"),
        pod("pod"),
        manifest("v1", "PersistentVolumeClaim", "claim", spec=claim),
        manifest("v1", "Service", "lb", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        manifest("networking.k8s.io/v1", "Ingress", "in", spec={"defaultBackend": backend}),
        manifest(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "h",
            spec={"scaleTargetRef": target, "maxReplicas": 2},
        ),
    )
    assert site.get("StatefulSet", "statefulset")["status"]["readyReplicas"] == 1
    assert site.get("DaemonSet", "daemonset")["status"]["numberReady"] == 1
    assert site.get("Job", "job")["status"]["succeeded"] == 1
    site.run("status").expect(0)


def test_suspended_objects_and_unconsumed_claims_hold_no_wave(site):
    paused, suspended = workload("Deployment", "paused"), job("suspended")
    paused["spec"]["paused"] = suspended["spec"]["suspend"] = True
    late = {"provisioner": "example.com/none", "volumeBindingMode": "WaitForFirstConsumer"}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    site.deploy(
        paused,
        suspended,
        manifest("storage.k8s.io/v1", "StorageClass", site.namespace, **late),
        manifest(
            "v1", "PersistentVolumeClaim", "c", spec=claim | {"storageClassName": site.namespace}
        ),
        annotated(config_map("next"), sync_wave=1),
    )
    assert site.get("PersistentVolumeClaim", "c")["status"]["phase"] == "Pending"


def test_a_custom_resource_is_judged_by_conditions_of_its_generation(site, kube):
    group = f"{site.namespace}.example"
    crd, place = definition(group, status=True), (f"{group}/v1", "Widget", "w", site.namespace)

    def report(generation, kind, status):
        condition = {"type": kind, "status": status, "reason": "Because"}
        content = {"status": {"observedGeneration": generation, "conditions": [condition]}}
        kube.patch(*place, content, subresource="status")

    site.deploy(crd, manifest(*place[:3], spec={"size": 1}))
    report(1, "Ready", "True")
    site.commit(crd, manifest(*place[:3], spec={"size": 2}))
    with site.spawn("sync", "--yes") as process:
        process.says("has not seen the change")
        report(2, "Ready", "False")
        process.says("waiting: Because")
        report(2, "Stalled", "True")
        assert process.wait(30) == 1


def test_a_configured_health_rule(site):
    test = {"pointer": "/data/state", "values": ["done"]}
    site.configure(health=[{"kind": "ConfigMap", "healthy": test}])
    site.commit(config_map("c", state="busy"))
    assert "/data/state is busy, not done" in site.sync("--timeout", "1s", code=1).err
    site.deploy(config_map("c", state="done"))


def test_depends_on_holds_its_dependant_alone(site):
    dependant = annotated(
        config_map("dependant"), {DEPENDS_ON: f"/namespaces/{site.namespace}/Pod/gate"}
    )
    site.commit(dependant, pod("gate", ignore="true"), workload("Deployment", "free"))
    with site.spawn("sync", "--yes") as process:
        process.says("free: created")
        assert site.get("ConfigMap", "dependant") is None
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(30) == 0
    assert site.get("ConfigMap", "dependant")


def test_a_namespace_moves_ahead_of_its_first_user(site):
    name = f"{site.namespace}-b"
    space = annotated(manifest("v1", "Namespace", name), sync_wave=5)
    site.commit(space, placed(hook("pre"), name))
    assert site.tasks()[f"Namespace/{name}"]["phase"] == "PreSync"
    site.sync()


def _needing(name, other, **argo):
    return annotated(
        placed(config_map(name), "x"), {DEPENDS_ON: f"/namespaces/x/ConfigMap/{other}"}, **argo
    )


@pytest.mark.parametrize(
    ("bodies", "message"),
    [
        ([annotated(config_map("a"), sync_wave="1.5")], '"1.5" is not an integer'),
        ([hook("a", "presync")], 'unknown hook type "presync"'),
        ([hook("a", policy="Always")], 'unknown delete policy "Always"'),
        ([_needing("a", "b"), _needing("b", "a")], "dependency cycle"),
        ([_needing("a", "nothing")], "is not in this build"),
        ([_needing("a", "b"), annotated(placed(config_map("b"), "x"), sync_wave=1)], "comes later"),
    ],
)
def test_bad_annotations_are_errors_with_file_and_line(site, bodies, message):
    site.commit(*bodies)
    said = site.run("plan").expect(2).err
    assert said.startswith("error: objects.yaml:")
    assert message in said


@pytest.mark.parametrize("meanwhile", ["edited", "created", "deleted", "status"])
def test_a_later_wave_writes_only_what_was_approved(site, kube, meanwhile):
    site.deploy(annotated(config_map("c", a="1", b="1"), sync_wave=1))
    later = [
        annotated(body, sync_wave=1) for body in (config_map("c", a="2", b="1"), config_map("new"))
    ]
    site.commit(pod("gate", ignore="true"), *later)
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        if meanwhile == "edited":
            site.edit("ConfigMap", "c", {"data": {"b": "urgent"}})
        elif meanwhile == "created":
            kube.apply(config_map("new", key="theirs"), namespace=site.namespace)
        elif meanwhile == "deleted":
            kube.delete("v1", "ConfigMap", "c", site.namespace)
        else:
            site.edit("ConfigMap", "c", {"metadata": {"annotations": {"noise": "1"}}}, "bot")
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(30) == (0 if meanwhile == "status" else 1)
        assert ("after the plan was made" in process.said()) == (meanwhile != "status")
    expected = {
        "edited": ("c", {"a": "1", "b": "urgent"}),
        "created": ("new", {"key": "theirs"}),
        "deleted": ("c", None),
        "status": ("c", {"a": "2", "b": "1"}),
    }
    name, data = expected[meanwhile]
    assert (site.get("ConfigMap", name) or {}).get("data") == data


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_restart_rolls_the_pods_and_causes_no_drift(site, kind):
    site.deploy(workload(kind, "web"))
    before = {each["metadata"]["uid"] for each in site.list("Pod")}
    site.run("restart", f"{kind.lower()}/web").expect(1)
    assert "1 of 1 ready" in site.run("restart", f"{kind.lower()}/web", "--yes").expect(0).out
    running = [each for each in site.list("Pod") if "deletionTimestamp" not in each["metadata"]]
    assert running
    assert not before & {each["metadata"]["uid"] for each in running}
    site.plan(code=0)


def test_restart_of_what_cannot_be_restarted(site):
    assert "does not exist" in site.run("restart", "deploy/none", "--yes").expect(2).err
    assert "deployment/NAME" in site.run("restart", "service/x", "--yes").expect(2).err


def test_a_sync_option_creates_a_namespace_that_is_never_owned(site):
    name = f"{site.namespace}-b"
    inside = annotated(placed(config_map("c"), name), sync_options="CreateNamespace=true")
    site.deploy(config_map("stays"), inside)
    site.plan(code=0)
    site.commit(config_map("stays"))
    assert site.actions("--allow-dangerous") == {"ConfigMap/c": "prune"}
