"""Workloads, claims and addresses, judged by what the real controllers make of them."""

import pytest

from core.sandbox.simulator.script import Script, read_script
from tests.support.manifests import job, manifest, pod, workload

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


@pytest.fixture(scope="module")
def namespace(kube):
    name = kube.create_namespace()
    yield name
    kube.delete("v1", "Namespace", name)


@pytest.fixture
def reaches(kube, namespace):
    """Apply an object, and wait until its status passes the check."""

    def run(body, check):
        kube.apply(body, namespace=namespace)
        key = body["apiVersion"], body["kind"], body["metadata"]["name"], namespace

        def passing():
            status = kube.get(*key).get("status", {})
            return status if check(status) else None

        return kube.wait_for(passing, what=key)

    return run


def holds(kind):
    return lambda status: any(
        (each["type"], each["status"]) == (kind, "True") for each in status.get("conditions", [])
    )


def test_a_deployment_rolls_out_and_its_pods_go(kube, namespace, reaches):
    reaches(workload("Deployment", "web", 3), lambda s: s.get("availableReplicas") == 3)
    kube.kubectl("rollout", "restart", "deployment/web", "-n", namespace)
    kube.kubectl("rollout", "status", "deployment/web", "-n", namespace, "--timeout=60s")
    kube.delete("apps/v1", "Deployment", "web", namespace)
    kube.wait_for(lambda: not kube.list("v1", "Pod", namespace, labels="app=web"))
    usual = {"Scheduled", "Pulled", "Created", "Started", "Killing"}
    kube.wait_for(lambda: usual <= {e["reason"] for e in kube.list("v1", "Event", namespace)})


def test_a_stateful_set_gets_its_claims(kube, namespace, reaches):
    body = workload("StatefulSet", "db", 2)
    body["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    reaches(body, lambda status: status.get("readyReplicas") == 2)
    key = ("v1", "PersistentVolumeClaim", "data-db-1", namespace)
    kube.wait_for(lambda: kube.get(*key)["status"]["phase"] == "Bound")


@pytest.mark.parametrize(("system", "pods"), [("linux", 1), ("windows", 0)])
def test_a_daemon_set_minds_the_operating_system(reaches, system, pods):
    body = workload("DaemonSet", system, spec={"nodeSelector": {"kubernetes.io/os": system}})
    status = reaches(body, lambda s: s.get("observedGeneration") and s["numberReady"] == pods)
    assert status["desiredNumberScheduled"] == pods


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        (job("passes"), "Complete"),
        (job("fails", outcome="fail"), "Failed"),
        (job("restarts", "OnFailure", 3, outcome="fail"), "Failed"),
    ],
    ids=["passes", "fails", "restarts"],
)
def test_jobs_end(reaches, body, ending):
    assert holds(ending)(reaches(body, lambda s: holds("Complete")(s) or holds("Failed")(s)))


@pytest.mark.parametrize(
    ("name", "policy", "script", "phase", "sign"),
    [
        ("crash", "Always", {"outcome": "crash"}, "Running", "CrashLoopBackOff"),
        ("pull", "Always", {"outcome": "image-pull"}, "Pending", "ImagePullBackOff"),
        ("pending", "Always", {"outcome": "pending"}, "Pending", "Unschedulable"),
        ("unready", "Always", {"outcome": "unready"}, "Running", "ContainersNotReady"),
        ("slow", "Always", {"delay": "1h"}, "Running", "ContainersNotReady"),
        ("code", "Never", {"exit_code": "42"}, "Failed", "'exitCode': 42"),
        ("typo", "Always", {"outcome": "crsh"}, "Pending", "use one of crash, fail"),
    ],
)
def test_outcomes(reaches, name, policy, script, phase, sign):
    status = reaches(pod(name, policy, **script), lambda status: sign in str(status))
    assert status["phase"] == phase
    assert not holds("Ready")(status)


def test_a_running_pod_can_be_told_to_crash(reaches):
    reaches(pod("turns"), holds("Ready"))
    status = reaches(pod("turns", outcome="crash"), lambda s: "CrashLoopBackOff" in str(s))
    assert not holds("Ready")(status)


def test_an_ignored_pod_is_left_alone(kube, namespace, reaches):
    kube.apply(pod("ignored", ignore="true"), namespace=namespace)
    reaches(pod("later"), holds("Ready"))
    assert "nodeName" not in kube.get("v1", "Pod", "ignored", namespace)["spec"]


def test_a_claim_waits_for_its_consumer_grows_and_is_reclaimed(kube, namespace, reaches):
    def claim(name, **more):
        return manifest("v1", "PersistentVolumeClaim", name, spec=CLAIM | more)

    def bound(status):
        return status["phase"] == "Bound"

    lazy_class = manifest("storage.k8s.io/v1", "StorageClass", namespace, provisioner="a.invalid/b")
    kube.apply(lazy_class | {"volumeBindingMode": "WaitForFirstConsumer"})
    lazy = claim("lazy", storageClassName=namespace)
    kube.apply(lazy, namespace=namespace)
    reaches(claim("eager"), bound)
    assert not bound(reaches(lazy, bool))
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "lazy"}}]
    kube.apply(pod("consumer", spec={"volumes": volumes}), namespace=namespace)
    reaches(lazy, bound)

    larger = claim("eager", resources={"requests": {"storage": "2Gi"}})
    reaches(larger, lambda status: status["capacity"] == {"storage": "2Gi"})
    volume = kube.get("v1", "PersistentVolumeClaim", "eager", namespace)["spec"]["volumeName"]
    kube.delete("v1", "PersistentVolumeClaim", "eager", namespace)
    kube.wait_for(lambda: kube.get("v1", "PersistentVolume", volume) is None)
    kube.delete("storage.k8s.io/v1", "StorageClass", namespace)


def test_load_balancers_and_ingresses_get_a_loopback_address(reaches):
    backend = {"defaultBackend": {"service": {"name": "lb", "port": {"number": 80}}}}
    for body in (
        manifest("v1", "Service", "lb", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        manifest("networking.k8s.io/v1", "Ingress", "in", spec=backend),
    ):
        status = reaches(body, lambda status: status["loadBalancer"])
        assert status["loadBalancer"]["ingress"][0]["ip"] == "127.0.0.1"


def test_an_autoscaler_reads_as_working(reaches):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 3}
    body = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)
    assert holds("AbleToScale")(reaches(body, holds("ScalingActive")))


@pytest.mark.parametrize(
    ("given", "script"),
    [
        ({"delay": "1m30s"}, Script(90)),
        ({"delay": "250ms"}, Script(0.25)),
        ({"outcome": "crash"}, Script(0, "crash", 1)),
        ({"exit_code": "3"}, Script(0, "fail", 3)),
    ],
)
def test_scripts(given, script):
    assert read_script(pod("p", **given)) == script


@pytest.mark.parametrize("given", [{"delay": "3"}, {"delay": "-1s"}, {"exit_code": "256"}])
def test_a_bad_annotation_is_quoted(given):
    assert repr(*given.values()) in read_script(pod("p", **given)).problem
