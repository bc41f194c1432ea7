"""Adoption, other owners, conflicts and replacements."""

import pytest
import yaml

from tests.support.manifests import job, manifest, workload
from tests.support.site import annotated, config_map

OWNER = "config.k8s.io/owning-inventory"
ID_LABEL = "cli-utils.sigs.k8s.io/inventory-id"
ADOPT = ("--inventory-policy", "adopt_if_no_inventory")


@pytest.mark.parametrize(
    ("policy", "unowned", "foreign"),
    [
        ("must_match", "blocked", "blocked"),
        ("adopt_if_no_inventory", "update", "blocked"),
        ("adopt_all", "update", "update"),
    ],
)
def test_inventory_policies(site, kube, policy, unowned, foreign):
    kube.apply(config_map("unowned"), "kubectl", site.namespace)
    kube.apply(annotated(config_map("foreign"), {OWNER: "other"}), "kubectl", site.namespace)
    site.configure(inventory_policy=policy)
    site.commit(config_map("unowned"), config_map("foreign"))
    assert site.actions(code=1) == {"ConfigMap/unowned": unowned, "ConfigMap/foreign": foreign}


@pytest.mark.parametrize(
    ("marks", "named"),
    [
        ({"annotations": {"argocd.argoproj.io/tracking-id": "shop:/ConfigMap:x/c"}}, "Argo CD"),
        ({"annotations": {"argocd.argoproj.io/tracking-id": "shop:/Secret:x/b"}}, "no project"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}, "Flux Kustomization"),
        ({"annotations": {"meta.helm.sh/release-name": "r"}}, "Helm release r"),
        ({"annotations": {OWNER: "12-345"}}, 'inventory_id: "12-345"'),
    ],
)
def test_other_owners_are_named(site, kube, marks, named):
    kube.apply(config_map("c") | {"metadata": {"name": "c", **marks}}, namespace=site.namespace)
    site.commit(config_map("c", key="changed"))
    reason = site.tasks()["ConfigMap/c"]["reason"]
    assert named in reason
    assert "--inventory-policy" in reason


def test_a_folder_that_git_cannot_follow_is_told_how_to_continue(site):
    site.repo.write("old/c.yaml", config_map("c"))
    site.repo.commit()
    root = site.repo.path
    site.repo.path = root / "old"
    site.sync()
    site.repo.path = root
    site.repo.write("new/c.yaml", config_map("c"))
    site.repo.commit()
    site.repo.path = root / "new"
    name = site.tasks()["ConfigMap/c"]["reason"].split("--name ")[1].split()[0]
    assert 'from the path "old"' in site.sync("--name", name, code=1).err
    site.sync("--name", name, "--allow-dangerous")
    site.sync("--name", name)


@pytest.mark.parametrize("how", [("apply",), ("apply", "--server-side")])
def test_adoption_shows_and_removes_what_git_does_not_set(site, kube, how):
    wanted, old = workload("Deployment", "web"), workload("Deployment", "web")
    old["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "OLD", "value": "1"}]
    old["spec"]["revisionHistoryLimit"] = 3
    kube.kubectl(*how, "-n", site.namespace, "-f-", input=yaml.safe_dump(old))
    uid = site.uid("Deployment", "web")
    site.commit(wanted)
    changes = [c for c in site.changes("Deployment/web", *ADOPT) if c[0].startswith("spec")]
    assert changes == [
        ("spec.template.spec.containers[main].env[OLD]", {"name": "OLD", "value": "1"}, None),
        ("spec.revisionHistoryLimit", 3, 10),
    ]
    site.sync(*ADOPT)
    live = site.get("Deployment", "web")
    assert "env" not in live["spec"]["template"]["spec"]["containers"][0]
    assert (live["metadata"]["uid"], live["spec"]["revisionHistoryLimit"]) == (uid, 10)
    site.plan(code=0)


@pytest.mark.parametrize("verb", ["apply", "create"])
def test_a_field_removed_after_adoption_really_goes(site, kube, verb):
    both = config_map("c", a="1", b="2")
    kube.kubectl(verb, "-n", site.namespace, "-f-", input=yaml.safe_dump(both))
    site.commit(both)
    site.sync(*ADOPT)
    site.commit(config_map("c", a="1"))
    assert site.changes("ConfigMap/c") == [("data.b", "2", None)]
    site.sync()
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}


@pytest.mark.parametrize("by", ["inventory_id", "template"])
def test_the_agents_inventory_is_taken_over(site, kube, by):
    template = manifest("v1", "ConfigMap", "inventory-7-42")
    template["metadata"]["labels"] = {ID_LABEL: "7-42"}
    keys = {f"{site.namespace}_{name}__ConfigMap": "" for name in ("stays", "leaves")}
    kube.apply(template | {"data": keys}, "agentk", site.namespace)
    for name in ("stays", "leaves"):
        kube.apply(annotated(config_map(name), {OWNER: "7-42"}), "agentk", site.namespace)
    if by == "inventory_id":
        site.configure(inventory_id="7-42")
    site.deploy(config_map("stays", key="new"), *([template] if by == "template" else []))
    assert site.get("ConfigMap", "leaves") is None
    kept = site.get("ConfigMap", "inventory-7-42")["data"]
    assert kept == {f"{site.namespace}_stays__ConfigMap": ""}
    site.plan(code=0)


def test_a_controllers_field_is_not_fought_over(site):
    site.deploy(workload("Deployment", "web", 1))
    site.edit("Deployment", "web", {"spec": {"replicas": 2}}, "autoscaler", subresource="scale")
    task = site.tasks(code=1)["Deployment/web"]
    assert task["action"] == "blocked"
    assert "spec.replicas is held by autoscaler" in task["reason"]
    site.sync(code=1)
    assert site.get("Deployment", "web")["spec"]["replicas"] == 2
    site.sync("--force-conflicts")
    assert site.get("Deployment", "web")["spec"]["replicas"] == 1


def test_hand_edit_managers_are_configurable(site):
    site.configure(hand_edit_managers=["lens"])
    site.deploy(config_map("a"), config_map("b"))
    site.edit("ConfigMap", "a", {"data": {"key": "x"}}, "lens")
    site.edit("ConfigMap", "b", {"data": {"key": "x"}}, "kubectl-edit")
    assert site.actions() == {"ConfigMap/a": "update", "ConfigMap/b": "blocked"}


def _selecting(label):
    body = workload("Deployment", "x")
    body["spec"]["selector"]["matchLabels"] = {"app": label}
    body["spec"]["template"]["metadata"]["labels"] = {"app": label}
    return body


def _served_by(service):
    body = workload("StatefulSet", "x")
    body["spec"]["serviceName"] = service
    return body


IMMUTABLE = {
    "ConfigMap": lambda value: config_map("x", key=value) | {"immutable": True},
    "Deployment": _selecting,
    "StatefulSet": _served_by,
    "Job": lambda value: job("x", log=value),
}


@pytest.mark.parametrize("kind", IMMUTABLE)
def test_an_immutable_field_needs_an_approved_replace(site, kind):
    site.deploy(IMMUTABLE[kind]("one"))
    uid = site.uid(kind, "x")
    site.commit(IMMUTABLE[kind]("two"))
    assert "is immutable; --allow-replace" in site.sync(code=1).err
    assert site.uid(kind, "x") == uid
    assert site.actions("--allow-replace") == {f"{kind}/x": "replace"}
    site.sync("--allow-replace")
    assert site.uid(kind, "x") != uid
    site.plan(code=0)


def test_an_invalid_replacement_deletes_nothing(site):
    site.deploy(_selecting("one"))
    broken = _selecting("two")
    broken["spec"]["replicas"] = -1
    site.commit(broken)
    assert site.actions("--allow-replace") == {"Deployment/x": "blocked"}


def test_replacing_a_claim_is_dangerous(site):
    def claim(mode):
        spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
        return manifest("v1", "PersistentVolumeClaim", "data", spec=spec)

    site.deploy(claim("ReadWriteOnce"))
    site.commit(claim("ReadWriteMany"))
    assert "--allow-dangerous" in site.sync("--allow-replace", code=1).err


def test_force_and_replace_options_delete_and_create(site):
    options = {"sync_options": "Force=true, Replace=true"}
    site.deploy(annotated(config_map("c", a="1"), **options))
    uid = site.uid("ConfigMap", "c")
    site.deploy(annotated(config_map("c", a="2"), **options))
    assert site.uid("ConfigMap", "c") != uid


def test_replace_option_drops_what_people_added_and_keeps_the_object(site):
    site.deploy(annotated(config_map("c", a="1"), sync_options="Replace=true"))
    uid = site.uid("ConfigMap", "c")
    site.edit("ConfigMap", "c", {"data": {"extra": "x"}})
    assert site.changes("ConfigMap/c") == [("data.extra", "x", None)]
    site.sync()
    assert (site.get("ConfigMap", "c")["data"], site.uid("ConfigMap", "c")) == ({"a": "1"}, uid)


def test_an_object_that_ignores_mutation_is_only_created(site):
    marks = {"client.lifecycle.config.k8s.io/mutation": "ignore"}
    site.deploy(annotated(config_map("c", a="1"), marks))
    site.deploy(annotated(config_map("c", a="2"), marks))
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}


def test_a_forbidden_delete_is_found_before_the_first_write(site, kube, audit):
    site.deploy(config_map("c", a="1"), manifest("v1", "ServiceAccount", "old"))
    site.commit(config_map("c", a="2"))
    verbs = ["get", "list", "watch", "create", "update", "patch"]
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]
    account = kube.kubeconfig_for(rules, site.namespace)
    assert "you may not delete ServiceAccount" in site.sync(code=1, kubeconfig=account).err
    assert audit.writes(user=account.user) == []
    site.sync("--no-prune", kubeconfig=account)
