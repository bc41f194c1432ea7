"""What a plan shows, on a real API server."""

import base64
import json

import pytest
import yaml

from tests.support.manifests import manifest, pod, workload
from tests.support.site import annotated, config_map, definition, placed, secret

IMAGE = "spec.template.spec.containers[main].image"


def web(replicas=1, **container):
    body = workload("Deployment", "web", replicas)
    body["spec"]["template"]["spec"]["containers"][0].update(container)
    return body


def test_one_changed_line_is_one_change_with_its_origin(site):
    site.deploy(web(), config_map("other"))
    commit = site.commit(web(image="example.invalid/web:2"), config_map("other"))
    task = site.tasks(code=1)["Deployment/web"]
    (change,) = task["changes"]
    lines = (site.repo.path / "objects.yaml").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "web:2" in text)
    assert (change["path"], change["desired"]) == (IMAGE, "example.invalid/web:2")
    assert (change["origin"], change["commit"]) == (f"objects.yaml:{line}", commit)
    assert f"objects.yaml:{line}" in site.sync("--dry-run").out
    assert task["impact"] == ["rolls 1 pod"]
    assert "managedFields" not in site.run("plan").text


@pytest.mark.parametrize("viewer", [False, True])
def test_defaults_and_equal_quantities_are_no_change(site, kube, viewer):
    site.deploy(web(resources={"limits": {"cpu": "500m", "memory": "1Gi"}}, tty=False))
    same = web(resources={"limits": {"memory": "1024Mi", "cpu": 0.5}}, tty=False)
    if not viewer:
        same["spec"]["template"]["spec"] |= {"hostNetwork": False, "volumes": []}
    site.commit(same)
    account = kube.kubeconfig_for("view", site.namespace) if viewer else None
    assert site.actions(code=0, kubeconfig=account) == {}


def test_unchanged_objects_cost_no_request_of_their_own(site, audit):
    site.deploy(web(), secret("s", a="hunter2"), *(config_map(f"c{n}") for n in range(20)))
    site.edit("ConfigMap", "c1", {"metadata": {"annotations": {"a": "b"}}}, "some-controller")
    audit.clear()
    site.plan(code=0)
    named = {each.name for each in audit.requests(user=site.kube.sandbox.user) if each.name}
    assert {name for name in named if not name.startswith("gitops-tui-")} == {"kube-system"}


EDITS = {
    "changed": ({"data": {"a": "edited"}}, ("data.a", "edited", "1")),
    "removed": ({"data": {"a": None}}, ("data.a", None, "1")),
    "all removed": ({"data": None}, ("data.a", None, "1")),
}


@pytest.mark.parametrize("manager", ["kubectl-edit", "gitops-tui"])
@pytest.mark.parametrize(("edit", "change"), EDITS.values(), ids=EDITS)
def test_the_shortcut_never_hides_drift(site, edit, change, manager):
    site.deploy(config_map("c", a="1"))
    site.edit("ConfigMap", "c", edit, manager)
    assert site.changes("ConfigMap/c", code=1) == [change]
    site.sync()
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}


def test_drift_is_seen_when_the_label_is_gone_too(site):
    site.deploy(config_map("c", a="1"))
    site.edit("ConfigMap", "c", {"metadata": {"labels": None}, "data": {"a": "2"}})
    assert ("data.a", "2", "1") in site.changes("ConfigMap/c", code=1)


def test_a_hand_edit_is_named_and_taken_back(site, kube):
    site.deploy(web(2))
    kube.kubectl("scale", "-n", site.namespace, "deployment/web", "--replicas=5")
    (change,) = site.tasks(code=1)["Deployment/web"]["changes"]
    assert (change["path"], change["live"], change["manager"]) == ("spec.replicas", 5, "kubectl")
    site.edit("Deployment", "web", {"spec": {"replicas": 4}})
    assert "edited live by kubectl-edit, 20" in site.run("plan").out
    site.sync()
    assert site.get("Deployment", "web")["spec"]["replicas"] == 2


def test_a_field_added_by_hand_is_reported_and_left(site):
    site.deploy(config_map("c", a="1"))
    site.edit("ConfigMap", "c", {"data": {"extra": "x"}})
    assert "data.extra (kubectl-edit)" in site.run("plan").expect(0).out
    site.deploy(config_map("c", a="2"))
    assert site.get("ConfigMap", "c")["data"] == {"a": "2", "extra": "x"}


def test_a_hand_edit_that_git_caught_up_with_is_ours_again(site):
    site.deploy(config_map("c", a="1", b="1"))
    site.edit("ConfigMap", "c", {"data": {"a": "2"}})
    site.deploy(config_map("c", a="2", b="1"))
    site.commit(config_map("c", b="1"))
    assert site.changes("ConfigMap/c") == [("data.a", "2", None)]
    site.sync()
    assert site.get("ConfigMap", "c")["data"] == {"b": "1"}


def test_a_default_that_git_now_rules_out_is_removed(site):
    site.deploy(web())
    body = web()
    body["spec"]["strategy"] = {"type": "Recreate"}
    site.commit(body)
    paths = [path.removeprefix("spec.strategy.") for path, *_ in site.changes("Deployment/web")]
    assert paths == ["type", "rollingUpdate.maxUnavailable", "rollingUpdate.maxSurge"]
    site.sync()
    assert site.get("Deployment", "web")["spec"]["strategy"] == {"type": "Recreate"}
    site.plan(code=0)


def test_a_hand_edit_to_the_other_side_of_a_choice_is_taken_back(site, kube):
    env = [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]
    site.deploy(web(env=env))
    kube.kubectl("set", "env", "-n", site.namespace, "deployment/web", "A=by-hand", "B=stays")
    path = "spec.template.spec.containers[main].env[A].value"
    assert (path, "(hidden)", None) in site.changes("Deployment/web")
    site.sync()
    (container,) = site.get("Deployment", "web")["spec"]["template"]["spec"]["containers"]
    assert container["env"] == [*env, {"name": "B", "value": "stays"}]


def test_true_is_not_one(site):
    group = f"{site.namespace}.example"
    widget = manifest(f"{group}/v1", "Widget", "w", spec={"on": 1})
    site.deploy(definition(group), widget)
    site.commit(definition(group), widget | {"spec": {"on": True}})
    assert site.changes("Widget/w", code=1) == [("spec.on", 1, True)]


def test_a_first_deploy_has_its_namespace_and_crd_yet_to_come(site, kube):
    name, group = f"{site.namespace}-new", f"{site.namespace}.example"
    widget = placed(manifest(f"{group}/v1", "Widget", "w"), name)
    site.commit(
        widget, placed(pod("p"), name), definition(group), manifest("v1", "Namespace", name)
    )
    tasks = site.tasks(code=1)
    assert {task["action"] for task in tasks.values()} == {"create"}
    assert "not checked by the server" in tasks["Widget/w"]["notes"][0]
    site.sync()
    assert kube.get(f"{group}/v1", "Widget", "w", name)
    site.plan(code=0)


def test_a_field_that_this_sync_adds_to_the_crd_is_not_refused(site, kube):
    group = f"{site.namespace}.example"

    def both(**spec):
        fields = {name: {"type": "string"} for name in spec}
        schema = {
            "type": "object",
            "properties": {"spec": {"type": "object", "properties": fields}},
        }
        return definition(group, schema=schema), manifest(f"{group}/v1", "Widget", "w", spec=spec)

    site.deploy(*both(a="1"))
    site.commit(*both(a="1", b="2"))
    assert site.changes("Widget/w") == [("spec.b", None, "2")]
    site.sync()
    assert kube.get(f"{group}/v1", "Widget", "w", site.namespace)["spec"]["b"] == "2"


def test_a_pod_whose_account_comes_in_the_same_sync_is_a_creation(site):
    site.deploy(pod("p", spec={"serviceAccountName": "a"}), manifest("v1", "ServiceAccount", "a"))
    assert site.get("Pod", "p")["status"]["phase"] == "Running"


REFUSED = {
    "no namespace": (placed(config_map("bad"), "nowhere-at-all"), '"nowhere-at-all" not found'),
    "unknown kind": (manifest("no.example/v1", "Thing", "bad"), "no kind Thing in no.example/v1"),
    "old version": (manifest("apps/v1beta1", "Deployment", "bad"), "it serves v1"),
    "unknown field": (config_map("bad") | {"dta": {}}, "dta"),
    "invalid": (manifest("v1", "Service", "bad", spec={"ports": [{"port": 99999}]}), "99999"),
}


@pytest.mark.parametrize(("body", "cause"), REFUSED.values(), ids=REFUSED)
def test_one_bad_object_blocks_the_sync_before_its_first_write(site, audit, body, cause):
    site.commit(config_map("good"), body)
    task = site.tasks(code=1)[f"{body['kind']}/bad"]
    assert task["action"] == "blocked"
    assert cause in task["reason"]
    site.sync(code=1)
    assert audit.writes(user=site.kube.sandbox.user) == []


def test_a_missing_kind_may_skip_its_dry_run(site, kube):
    group = f"{site.namespace}.example"
    widget = manifest(f"{group}/v1", "Widget", "w")
    site.commit(annotated(widget, sync_options="SkipDryRunOnMissingResource=true"))
    assert site.actions() == {"Widget/w": "create"}
    with site.spawn("sync", "--yes") as process:
        process.says("does not serve Widget")
        kube.apply(definition(group, scope="Cluster"))
        assert process.wait(60) == 0
    assert site.actions(code=0) == {}


def test_the_same_object_with_and_without_its_namespace_is_an_error(site):
    site.commit(config_map("c"), placed(config_map("c"), site.namespace))
    assert "objects.yaml:" in site.run("plan").expect(2).err


def test_exported_objects_apply_cleanly(site, neighbour, kube):
    neighbour.deploy(web(), config_map("c"))
    exported = kube.kubectl("get", "-n", site.namespace, "deployment/web", "cm/c", "-o", "yaml")
    kube.kubectl("delete", "-n", site.namespace, "deployment/web", "cm/c")
    site.repo.write("all.yaml", exported.stdout.encode())
    site.repo.commit()
    site.sync()
    site.plan(code=0)


def test_ignored_differences_are_neither_shown_nor_reset(site):
    rule = {"kind": "Deployment", "json_pointers": ["/spec/replicas"]}
    site.configure(ignore_differences=[rule])
    site.deploy(web(1))
    site.edit("Deployment", "web", {"spec": {"replicas": 2}}, "an-autoscaler")
    site.plan(code=0)
    site.commit(web(1, image="example.invalid/web:2"))
    assert [path for path, *_ in site.changes("Deployment/web")] == [IMAGE]
    site.sync()
    assert site.get("Deployment", "web")["spec"]["replicas"] == 2


def test_fields_of_a_named_manager_are_ignored(site):
    site.configure(ignore_differences=[{"kind": "ConfigMap", "managed_fields_managers": ["bot"]}])
    site.deploy(config_map("c", a="1", b="1"))
    site.edit("ConfigMap", "c", {"data": {"a": "bot"}}, "bot")
    site.deploy(config_map("c", a="1", b="2"))
    assert site.get("ConfigMap", "c")["data"] == {"a": "bot", "b": "2"}


def test_a_viewer_gets_a_local_diff_and_is_refused(site, kube):
    site.deploy(web(env=[{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]))
    site.commit(web(image="example.invalid/web:2", env=[{"name": "B", "value": "2"}]))
    viewer = kube.kubeconfig_for("view", site.namespace)
    assert site.changes("Deployment/web", kubeconfig=viewer) == site.changes("Deployment/web")
    assert "local diff" in site.tasks(code=1, kubeconfig=viewer)["Deployment/web"]["notes"][0]
    assert "you may not patch Deployment" in site.sync(code=1, kubeconfig=viewer).err


def test_a_viewer_sees_a_removal_inside_a_list_that_is_owned_whole(site, kube):
    def policy(**port):
        spec = {"podSelector": {}, "ingress": [{"ports": [port]}]}
        return manifest("networking.k8s.io/v1", "NetworkPolicy", "p", spec=spec)

    site.deploy(policy(port=80))
    site.commit(policy())
    viewer = kube.kubeconfig_for("view", site.namespace)
    removal = [("spec.ingress[0].ports[0].port", 80, None)]
    assert site.changes("NetworkPolicy/p", kubeconfig=viewer) == removal


def test_what_cannot_be_read_is_unknown(site, kube):
    site.deploy(secret("wanted", a="1"), secret("leaving", a="1"))
    site.commit(secret("wanted", a="1"))
    viewer = kube.kubeconfig_for("view", site.namespace)
    expected = {"Secret/wanted": "unknown", "Secret/leaving": "unknown"}
    assert site.actions(code=2, kubeconfig=viewer) == expected
    site.run("status", kubeconfig=viewer).expect(2)


def test_a_generated_config_map_is_one_rename(site):
    def commit(value):
        volumes = [{"name": "v", "configMap": {"name": "app"}}]
        site.repo.write("web.yaml", workload("Deployment", "web", spec={"volumes": volumes}))
        generator = {"name": "app", "literals": [f"mode={value}", "same=1"]}
        content = {"resources": ["web.yaml"], "configMapGenerator": [generator]}
        site.repo.write("kustomization.yaml", content)
        site.repo.commit()

    commit("old")
    site.sync()
    commit("new")
    maps = {t["action"]: t for t in site.plan()["tasks"] if t["kind"] == "ConfigMap"}
    assert maps["create"]["renamed_from"] == maps["prune"]["name"]
    assert [(c["path"], c["desired"]) for c in maps["create"]["changes"]] == [("data.mode", "new")]
    site.sync()
    assert site.get("ConfigMap", maps["prune"]["name"]) is None


class TestSecrets:
    OLD, NEW = "canary-old-7c1f", "canary-new-93ab"

    def assert_hidden(self, text):
        for value in (self.OLD, self.NEW):
            assert value not in text
            assert base64.b64encode(value.encode()).decode() not in text

    def test_a_changed_key_is_named_and_neither_value_shown(self, site):
        site.deploy(secret("s", password=self.OLD, gone="x", same="z"))
        site.plan(code=0)
        site.commit(secret("s", password=self.NEW, same="z"))
        assert [path for path, *_ in site.changes("Secret/s")] == ["data.password", "data.gone"]
        self.assert_hidden(site.run("plan").text + site.run("plan", "-o", "json").text)
        site.sync()
        assert set(site.get("Secret", "s")["data"]) == {"password", "same"}

    def test_new_credentials_for_the_jenkins_operator_cost_the_pod(self, site):
        name = "jenkins-operator-credentials-ci"
        site.deploy(secret(name, password=self.OLD, token="a"))
        site.commit(secret(name, password=self.OLD, token="b"))
        assert site.tasks()[f"Secret/{name}"]["impact"] == []
        site.commit(secret(name, password=self.NEW, token="a"))
        assert "recreate the pod of Jenkins ci" in site.tasks()[f"Secret/{name}"]["impact"][0]

    def test_a_live_edit_is_drift_and_moves_the_digest(self, site):
        site.deploy(secret("s", password=self.OLD))
        digests = set()
        for value in ("one", "two"):
            site.edit("Secret", "s", {"stringData": {"password": value}})
            digests.add(site.plan(code=1)["digest"])
        assert len(digests) == 2

    def test_copies_in_annotations_are_hidden(self, site, kube):
        copy = {"tool.example/original": json.dumps(secret("s", password=self.OLD))}
        old = annotated(secret("s", password=self.OLD), copy)
        kube.kubectl("apply", "-n", site.namespace, "-f-", input=yaml.safe_dump(old))
        site.commit(secret("s", password=self.NEW))
        for policy in ("must_match", "adopt_all"):
            for style in ("text", "json", "markdown"):
                shown = site.run("plan", "--inventory-policy", policy, "-o", style).expect(1)
                self.assert_hidden(shown.text)

    @pytest.mark.parametrize("value", [f"{NEW}!", 98765432, [NEW]])
    def test_a_bad_value_is_not_quoted(self, site, value):
        site.commit(manifest("v1", "Secret", "s", data={"password": value}))
        said = site.run("plan").expect(2).text
        assert 'key "password"' in said
        assert "98765432" not in said
        self.assert_hidden(said)
