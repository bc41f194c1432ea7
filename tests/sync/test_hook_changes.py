"""A hook that has changed is a difference, and a hook's delete is guarded like any other."""

import pytest

from tests.support.manifests import manifest, workload
from tests.support.site import annotated, config_map, hook, secret

MAP = config_map("c")
KEEP = {"helm.sh/resource-policy": "keep"}
SCRIPT = 'spec.template.metadata.annotations["sandbox.gitops-tui/log"]'


def settings(value):
    return annotated(config_map("settings", a=value), {"helm.sh/hook": "pre-upgrade"})


def database(**argo):
    body = workload("StatefulSet", "db", 1)
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    body["spec"] |= {
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
    }
    return annotated(body, **argo)


def owned_by(site, kind, name):
    owner = site.get(kind, name)
    reference = {"apiVersion": owner["apiVersion"], "kind": kind, "name": name}
    return {"ownerReferences": [reference | {"uid": owner["metadata"]["uid"]}]}


def test_the_data_of_a_hook_is_a_difference_with_its_diff(site):
    site.deploy(MAP, settings("1"))
    assert site.changes("ConfigMap/settings", code=0) == []
    site.commit(MAP, settings("2"))
    assert site.changes("ConfigMap/settings", code=1) == [("data.a", "1", "2")]
    assert "has changed" in site.run("status").expect(1).out
    site.sync("--no-hooks")
    site.plan(code=1)
    site.sync()
    assert "settings" not in site.run("status").expect(0).out
    site.edit("ConfigMap", "settings", {"data": {"a": "by hand"}})
    assert site.changes("ConfigMap/settings", code=1) == [("data.a", "by hand", "2")]


@pytest.mark.parametrize("policy", ["BeforeHookCreation", "HookSucceeded"])
def test_the_script_of_a_job_is_a_difference_even_if_its_last_run_is_gone(site, tmp_path, policy):
    site.deploy(MAP, hook("migrate", policy=policy, log="one"))
    site.plan(code=0)
    site.commit(MAP, hook("migrate", policy=policy, log="two"))
    saved = tmp_path / "plan.json"
    assert site.changes("Job/migrate", "--out", saved, code=1) == [(SCRIPT, "one", "two")]
    site.run("sync", "--plan", saved, "--yes").expect(0)
    site.plan(code=0)


def test_a_watcher_runs_a_hook_that_has_changed(site):
    site.deploy(MAP, settings("1"))
    with site.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("in sync at")
        commit = site.commit(MAP, settings("2"))
        watcher.says(f"in sync at main@{commit[:7]}")
    assert site.get("ConfigMap", "settings")["data"] == {"a": "2"}


@pytest.mark.parametrize("policy", ["BeforeHookCreation", "HookSucceeded"])
def test_a_stateful_set_that_becomes_a_hook_does_not_lose_its_claim_unasked(site, kube, policy):
    site.deploy(MAP, database())
    claim = ("PersistentVolumeClaim", "data-db-0")
    kube.wait_for(lambda: site.get(*claim)["metadata"].get("ownerReferences"))
    uid = site.uid(*claim)
    site.commit(MAP, database(hook="PreSync", hook_delete_policy=policy))
    assert "would take PersistentVolumeClaim" in site.tasks(code=1)["StatefulSet/db"]["reason"]
    site.sync(code=1)
    assert site.uid(*claim) == uid
    task = site.tasks("--allow-dangerous", code=1)["StatefulSet/db"]
    assert "data-db-0" in [each["name"] for each in task["takes"]]
    site.sync("--allow-dangerous")
    kube.wait_for(lambda: (site.get(*claim) or {}).get("metadata", {}).get("uid") != uid)


def test_a_mark_to_keep_holds_unless_the_hook_came_with_it(site):
    kept = annotated(config_map("kept"), KEEP)
    site.deploy(MAP, kept, annotated(settings("1"), KEEP))
    site.commit(MAP, annotated(kept, hook="PreSync"), annotated(settings("1"), KEEP))
    assert site.actions(code=1) == {"ConfigMap/kept": "blocked", "ConfigMap/settings": "hook"}


def test_a_hook_stays_rather_than_take_what_came_to_depend_on_it(site, kube):
    slow = hook("slow", "PostSync", delay="60s")
    site.commit(secret("s", key="value"), hook("first", policy="HookSucceeded"), slow)
    with site.spawn("sync", "--yes") as process:
        process.says("slow: waiting")
        site.edit("Secret", "s", {"metadata": owned_by(site, "Job", "first")}, "operator")
        (pod,) = site.list("Pod", labels="app=slow")
        hurry = {"annotations": {"sandbox.gitops-tui/delay": None}}
        site.edit("Pod", pod["metadata"]["name"], {"metadata": hurry})
        assert process.wait(60) == 0
        assert f"would take Secret {site.namespace}/s: it is in Git" in process.said()
    assert site.get("Job", "first")
    assert site.get("Secret", "s")
    assert site.actions(code=1)["Job/first"] == "blocked"


def test_a_deployers_prune_takes_nothing_that_it_cannot_see(site, kube):
    site.deploy(MAP, config_map("old"), workload("Deployment", "web"), hook("migrate"))
    hidden = manifest("rbac.authorization.k8s.io/v1", "Role", "hidden")
    hidden["metadata"] |= owned_by(site, "ConfigMap", "old")
    kube.apply(hidden, namespace=site.namespace)
    site.commit(MAP, hook("migrate"))
    site.sync(kubeconfig=kube.kubeconfig_for("edit", site.namespace))
    assert (site.get("ConfigMap", "old"), site.get("Deployment", "web")) == (None, None)
    assert "ownerReferences" not in site.get("Role", "hidden")["metadata"]


def test_a_prune_is_held_if_it_may_take_a_kind_that_the_user_cannot_list(site, kube):
    site.deploy(MAP, database())
    site.commit(MAP)
    kinds = ["configmaps", "events", "leases", "statefulsets", "pods", "controllerrevisions"]
    rules = [{"apiGroups": ["*"], "resources": kinds, "verbs": ["*"]}]
    said = site.run("sync", "--yes", kubeconfig=kube.kubeconfig_for(rules, site.namespace)).text
    assert "cannot tell what goes with it" in said and "persistentvolumeclaims" in said.lower()
    assert site.get("StatefulSet", "db")


def test_a_prune_may_take_what_a_later_hook_makes_anew(site):
    site.deploy(config_map("stays"), config_map("owner"), config_map("later"))
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner"}
    owner["uid"] = site.uid("ConfigMap", "owner")
    site.edit("ConfigMap", "later", {"metadata": {"ownerReferences": [owner]}}, manager="operator")
    site.deploy(config_map("stays"), annotated(config_map("later"), hook="PostSync"))
    assert site.get("ConfigMap", "owner") is None and site.get("ConfigMap", "later")


def test_a_hook_that_stays_in_place_loses_the_fields_that_its_plan_removes(site):
    in_place = {"hook": "PreSync,PostSync", "hook_delete_policy": "HookFailed"}
    site.deploy(MAP, annotated(config_map("settings", a="1"), **in_place))
    uid = site.uid("ConfigMap", "settings")
    site.edit("ConfigMap", "settings", {"data": {"added": "by hand"}})
    site.sync()
    assert site.get("ConfigMap", "settings")["data"] == {"a": "1", "added": "by hand"}
    tasks = site.plan("--remove-surplus")["tasks"]
    assert [change["path"] for task in tasks for change in task["changes"]] == ["data.added"]
    site.sync("--remove-surplus")
    assert site.get("ConfigMap", "settings")["data"] == {"a": "1"}
    assert site.uid("ConfigMap", "settings") == uid
    site.plan(code=0)


@pytest.mark.parametrize("mark", [None, "0a1b2c3d/PreSync"], ids=["now", "first releases"])
def test_an_earlier_hooks_secret_stays_hidden_once_git_has_forgotten_it(site, mark):
    value = "zq7-rotated-4xw"
    site.deploy(secret("login", key=value), hook("check", log=value))
    if mark:
        site.edit("Job", "check", {"metadata": {"annotations": {"gitops-tui/run": mark}}})
    site.kube.delete("v1", "Secret", "login", site.namespace)
    site.commit(MAP, hook("check", log="nothing"))
    said = site.run("plan").text
    assert SCRIPT in said and value not in said
