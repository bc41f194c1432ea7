"""In sync means as if new, or the plan names the rest. On a real API server."""

import itertools
import json
import time

import pytest
import yaml

from tests.support.manifests import manifest, workload
from tests.support.policy import in_force, policy
from tests.support.site import annotated, config_map, hook
from tests.support.tools import needs_kubernetes
from tests.support.webhook import webhook

POD = "spec.template.spec"
ACCOUNTS = [manifest("v1", "ServiceAccount", name) for name in "ab"]


def web(spec=None, **container):
    body = workload("Deployment", "web", 1, spec)
    body["spec"]["template"]["spec"]["containers"][0].update(container)
    return body


def pod_spec(site):
    return site.get("Deployment", "web")["spec"]["template"]["spec"]


def surplus(site, name="Deployment/web", code=0):
    return {each["path"]: each["manager"] for each in site.tasks(code=code)[name]["surplus"]}


@pytest.mark.parametrize(
    ("before", "after", "account"),
    [
        ({"serviceAccountName": "a"}, {}, None),
        ({"serviceAccount": "a"}, {}, None),
        ({"serviceAccount": "a"}, {"serviceAccount": "b"}, "b"),
    ],
)
def test_the_server_does_not_restore_an_account_from_its_mirror(site, before, after, account):
    site.deploy(*ACCOUNTS, web(before))
    site.commit(ACCOUNTS[1], web(after))
    assert (f"{POD}.serviceAccountName", "a", account) in site.changes("Deployment/web")
    site.sync()
    spec = pod_spec(site)
    assert (spec.get("serviceAccountName"), spec.get("serviceAccount")) == (account, account)
    assert surplus(site) == {}


def test_a_default_follows_the_field_that_it_came_from(site):
    site.deploy(web(image="example.invalid/web:latest"))
    site.commit(web(image="example.invalid/web:2"))
    change = (f"{POD}.containers[main].imagePullPolicy", "Always", "IfNotPresent")
    assert change in site.changes("Deployment/web")
    site.sync()
    assert pod_spec(site)["containers"][0]["imagePullPolicy"] == "IfNotPresent"


def test_a_service_stays_headless_only_by_a_replacement(site):
    def service(**spec):
        return manifest("v1", "Service", "s", spec={"ports": [{"port": 80}], **spec})

    site.deploy(service(clusterIP="None"))
    site.commit(service())
    assert "spec.clusterIP is immutable" in site.tasks(code=1)["Service/s"]["reason"]
    site.sync("--allow-replace")
    assert site.get("Service", "s")["spec"]["clusterIP"] != "None"


def test_what_a_backup_brought_back_is_named(site):
    a, b = ({"name": name, "value": "1"} for name in "AB")
    site.deploy(web(env=[a, b]))
    site.edit("Deployment", "web", {"metadata": {"managedFields": [{}]}})
    site.commit(web(env=[b]))
    named = {f"{POD}.containers[main].env[A]": "before-first-apply"}
    assert surplus(site) == named
    site.sync()
    site.deploy(web(image="example.invalid/web:2"))
    assert surplus(site) == named
    assert pod_spec(site)["containers"][0]["env"] == [a]


def test_what_others_added_is_named_with_its_manager(site, kube):
    site.deploy(web())
    sidecar = {"name": "side", "image": "example.invalid/side:1"}
    added = [{"op": "add", "path": "/spec/template/spec/containers/-", "value": sidecar}]
    site.edit("Deployment", "web", added, "injector", type="json")
    kube.kubectl("rollout", "pause", "-n", site.namespace, "deployment/web")
    named = {f"{POD}.containers[side]": "injector", "spec.paused": "kubectl-rollout"}
    assert surplus(site, code=1) == named
    for words in (["plan"], ["status"], ["sync", "--dry-run"]):
        said = site.run(*words).out
        assert "containers[side] (injector)" in said
        assert "spec.paused (kubectl-rollout)" in said
    (listed,) = json.loads(site.run("status", "-o", "json").out)["projects"][0]["objects"]
    assert len(listed["surplus"]) == 2


def test_a_field_that_came_with_a_forced_replace_is_named_and_its_defaults_are_not(site, kube):
    site.deploy(web())
    marks = site.get("Deployment", "web")["metadata"]
    body = web({"hostname": "odd"})
    body["metadata"] |= {name: marks[name] for name in ("labels", "annotations")}
    kube.kubectl("replace", "--force", "-n", site.namespace, "-f-", input=yaml.safe_dump(body))
    assert surplus(site, code=1) == {f"{POD}.hostname": "kubectl-replace"}
    site.sync()
    assert surplus(site, code=1) == {f"{POD}.hostname": "kubectl-replace"}
    site.sync("--remove-surplus")
    assert surplus(site) == {}


def test_a_hand_added_field_that_the_task_removes_is_not_said_to_be_left(site):
    site.deploy(config_map("c", a="1"))
    site.edit("ConfigMap", "c", {"data": {"extra": "x"}})
    site.commit(annotated(config_map("c", a="1"), sync_options="Replace=true"))
    task = site.tasks(code=1)["ConfigMap/c"]
    assert "data.extra" in [change["path"] for change in task["changes"]]
    assert (task["notes"], task["surplus"]) == ([], [])


def test_a_policy_against_an_unchanged_object_blocks_nothing(site, kube):
    site.deploy(config_map("c"))
    with in_force(kube, policy(site.namespace, "configmaps", "object.metadata.name != 'c'")):
        kube.wait_for(lambda: "not on my watch" in site.run("sync", "--dry-run").expect(0).out)
        site.plan(code=0)


class TestWebhooks:
    def test_plan_and_dry_run_agree_on_a_rewritten_image(self, webhook_site):
        def mirror(body):
            body["spec"]["template"]["spec"]["containers"][0]["image"] = "mirror.invalid/web:1"

        site = webhook_site
        site.deploy(web())
        with webhook(site, ["deployments"], mirror):
            assert site.actions(code=1) == {"Deployment/web": "update"}
            assert "mirror.invalid/web:1" in site.run("sync", "--dry-run").out
            site.sync()
            assert surplus(site) == {}
            site.commit(web(), workload("Deployment", "new"))
            (impact,) = site.tasks()["Deployment/new"]["impact"]
            assert impact == f"admission rewrites {POD}.containers[main].image"

    def test_what_a_webhook_writes_on_an_unchanged_hook_is_listed(self, webhook_site):
        def label(body):
            body["metadata"].setdefault("labels", {})["injected"] = "yes"

        site = webhook_site
        in_place = annotated(config_map("kept"), hook="Sync", hook_delete_policy="HookFailed")
        anew = hook("migrate")
        anew["spec"]["template"]["metadata"] = {"labels": {"app": "migrate"}}
        site.deploy(in_place, anew, config_map("c", a="1"))
        with webhook(site, ["configmaps", "jobs"], label):
            site.commit(in_place, anew, config_map("c", a="2"))
            tasks = site.tasks()
        (change,) = tasks["ConfigMap/kept"]["changes"]
        assert (change["path"], change["desired"]) == ("metadata.labels.injected", "yes")
        assert tasks["Job/migrate"]["impact"] == ["admission rewrites metadata.labels.injected"]

    @pytest.mark.parametrize("clock", [lambda: time.strftime("%FT%TZ"), itertools.count().__next__])
    def test_a_stamp_on_each_write_is_no_drift_and_can_be_approved(self, webhook_site, clock):
        def stamp(body):
            if body["metadata"]["name"] == "c":
                body["metadata"]["annotations"]["written"] = str(clock())

        site = webhook_site
        with webhook(site, ["configmaps"], stamp):
            site.deploy(config_map("c", a="1"))
            time.sleep(1)
            assert surplus(site, "ConfigMap/c") == {}
            site.commit(config_map("c", a="2"))
            digest = site.plan(code=1)["digest"]
            time.sleep(1)
            site.run("sync", "--approve", digest).expect(0)
        assert site.get("ConfigMap", "c")["data"] == {"a": "2"}

    def test_a_counter_is_a_stamp_though_another_field_has_its_value(self, webhook_site):
        def count(body):
            if body["metadata"]["name"] == "c":
                body["metadata"]["annotations"]["count"] = next(numbers)

        numbers = itertools.cycle("123")
        webhook_site.deploy(config_map("c", a="1", b="2", c="3"))
        with webhook(webhook_site, ["configmaps"], count):
            assert "update" not in webhook_site.sync("--dry-run").out


class TestTheServersWord:
    def test_a_pod_security_warning_is_on_the_task(self, site, kube):
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        kube.patch("v1", "Namespace", site.namespace, None, {"metadata": {"labels": labels}})
        site.commit(web())
        (warning,) = kube.wait_for(lambda: site.tasks()["Deployment/web"]["warnings"])
        assert "would violate PodSecurity" in warning
        assert f"the server warns: {warning}" in site.run("plan").out

    def test_a_deprecated_api_is_named_in_every_plan(self, site):
        needs_kubernetes(33, "the deprecation of Endpoints")
        site.deploy(manifest("v1", "Endpoints", "e"))
        assert "deprecated" in site.tasks(code=0)["Endpoints/e"]["warnings"][0]

    def test_apply_time_mutation_is_an_error(self, site):
        site.commit(annotated(config_map("c"), {"config.kubernetes.io/apply-time-mutation": "[]"}))
        said = site.run("plan").expect(2).err
        assert "objects.yaml:" in said
        assert "apply-time-mutation: not supported" in said
