"""A healthy controller, and the objects around its pod."""

import copy

import pytest

from tests.jenkins.rig import RBAC, Rig, record_requests

ORDER = """credentials-secret configmaps watch-labels rbac extra-rbac services pod-present pod-phase
credentials-hash cr-replaced operator-version recovery-once pod-labels pod-annotations node-selector
pull-secrets priority-class security-context volumes containers image env volume-mounts resources
container-spec pod-starting pod-terminating container-terminated pod-ready api-url api-auth
token-fresh plugins plugin-versions base-groovy restart-loop"""


async def test_every_check_passes_in_order_and_nothing_is_written(
    kube, jenkins, namespace, monitors, audit
):
    rig = Rig(kube, jenkins, namespace, monitors)
    rig.objects.append(rig.operator)
    rig.start()
    requests = record_requests(jenkins)
    seen = await rig.look(monitors(namespace=namespace, read_only=True))
    assert [(c.id, c.verdict) for c in seen.report.checks] == [(n, "ok") for n in ORDER.split()]
    assert (seen.report.verdict, seen.report.installed_by) == ("ok", "operator")
    assert (await rig.look()).report == seen.report
    assert audit.writes(user=kube.sandbox.user) == []
    assert audit.requests(subresource="portforward")
    assert {request.method for request in requests} == {"GET"}

    rig.status(operatorVersion="v0.7.1")
    (await rig.look()).says("operator-version", "warn", "v0.7.1", "v0.8.1")
    rig.status(operatorVersion="nightly")
    (await rig.look()).says("operator-version", "skip", "current rules")


async def test_each_missing_object_is_named(rig):
    rig.start()
    for kind, part in (
        ("Secret", "credentials-"),
        ("ConfigMap", "scripts-"),
        ("Service", "slave-"),
        ("ServiceAccount", ""),
    ):
        rig.kube.delete("v1", kind, f"jenkins-operator-{part}{rig.name}", rig.namespace)
    rig.kube.delete("v1", "ConfigMap", f"{rig.name}-casc", rig.namespace)
    rig.kube.delete(RBAC, "RoleBinding", f"jenkins-operator-{rig.name}-cr-view", rig.namespace)
    seen = await rig.look()
    seen.says("credentials-secret", "fail", rig.secret_name, "does not exist")
    seen.says("configmaps", "fail", "jenkins-operator-scripts-")
    assert "init-configuration" not in seen["configmaps"].evidence
    seen.says("watch-labels", "fail", f"ConfigMap {rig.name}-casc")
    seen.says("rbac", "fail", "ServiceAccount")
    seen.says("extra-rbac", "fail", "-cr-view")
    seen.says("services", "fail", "jenkins-operator-slave-")
    assert {"credentials-hash", "api-auth", "token-fresh", "plugins"} <= seen.having("skip")
    assert seen.report.summary == seen["credentials-secret"].evidence


async def test_a_secret_without_its_password(rig):
    rig.start().set_secret(password=None)
    (await rig.look()).says("credentials-secret", "fail", "no key password")


async def test_drift_of_labels_bindings_and_services_warns(rig):
    next(o for o in rig.objects if o["metadata"]["name"].endswith("-casc"))["metadata"].pop(
        "labels"
    )
    surplus = copy.deepcopy(next(o for o in rig.objects if o["kind"] == "RoleBinding"))
    surplus["metadata"]["name"] += "-r-old"
    rig.objects.append(surplus)
    rig.spec["service"] = {"type": "NodePort", "port": 8081}
    rig.objects[-2]["spec"]["selector"] = {"app": "other"}
    seen = await rig.start().look()
    seen.says("watch-labels", "warn", "-casc", "watch=true")
    seen.says("extra-rbac", "warn", "-r-old")
    seen.says("services", "warn", "ClusterIP, not NodePort", "8080, not 8081", "selector")
    assert seen.report.verdict == "warn"
    assert [check.id for check in seen.report.checks if check.repairable] == ["watch-labels"]


async def test_what_does_not_apply_is_skipped(rig):
    del rig.spec["configurationAsCode"]
    rig.master["skipPlugins"] = True
    rig.operator_version = "v0.9.0-beta2"
    seen = await rig.start().look()
    assert seen.having("skip") == {"watch-labels", "operator-version", "plugins", "plugin-versions"}


@pytest.mark.parametrize(
    ("readable", "verdict", "state"), [(["pods"], "ok", "healthy"), ([], "skip", "unknown")]
)
async def test_no_rights_is_never_missing_and_never_ok(rig, readable, verdict, state):
    rules = [{"apiGroups": ["jenkins.io", ""], "resources": ["jenkins", *readable], "verbs": ["*"]}]
    account = rig.kube.kubeconfig_for(rules, rig.start().namespace)
    monitor = rig.monitors(kubeconfig=account, namespace=rig.namespace)
    seen = await rig.look(monitor)
    for name in ("credentials-secret", "configmaps", "rbac", "extra-rbac", "services", "api-url"):
        seen.says(name, "skip", "no rights")
    assert seen.having("fail", "warn", "wait") == set()
    assert seen.report.verdict == verdict
    assert "could not run" in seen.report.summary
    rig.monitors.ahead = 60
    assert (await rig.health(monitor)).state == state


async def test_a_controller_in_a_deployment(rig):
    rig.resource["metadata"]["annotations"] = {"jenkins.io/use-deployment": "true"}
    rig.pod["metadata"]["name"] += "-5d8f-x2"
    rig.pod_container["image"] = "example.invalid/other"
    rig.kube.sandbox.forward(rig.namespace, f"{rig.pod_name}-*", 8080, rig.jenkins.port)
    seen = await rig.start().look()
    assert {"image", "credentials-hash", "token-fresh", "base-groovy"} <= seen.having("skip")
    seen.says("pod-present", "ok", "-5d8f-x2")
    seen.says("plugins", "ok")
