"""Plans, syncs and rollbacks beside the real Argo CD, which does all the writing."""

import json

import pytest
import yaml

from core.projects import loading
from tests.expand.declaring import app_project, application, write_chart
from tests.support.approvers import entry, make_key
from tests.support.argo_cd import API, install_kinds
from tests.support.manifests import manifest, workload
from tests.support.repo import Repo
from tests.support.site import annotated, config_map, hook, secret

AUTOMATIC = {"automated": {"prune": True, "selfHeal": True}}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
ADOPT = ("--inventory-policy", "adopt_if_no_inventory")


def one(value="1"):
    return config_map("one", key=value)


def test_what_argo_cd_has_deployed_is_seen_without_git(app):
    commit = app.start(one(), workload("Deployment", "web", 1))
    app.kube.wait_for(lambda: app.listed()[app.name]["health"] == "healthy")
    app.repo.path.rename(app.repo.path.with_name("moved"))
    listed = app.listed()[app.name]
    assert listed["deployed_by"] == "argo-cd" and listed["images"] == ["example.invalid/web:1"]
    assert (listed["revision"], listed["result"], listed["who"]) == (commit, "succeeded", "admin")
    (run,) = app.history()
    assert (run["revision"], run["who"]) == (commit, "admin")
    app.run("plan").expect(2)


def test_a_branchs_plan_has_updates_and_what_argo_cd_would_prune(app, audit):
    app.start(one(), config_map("old"), workload("Deployment", "web", 1), secret("s", k="hunter2"))
    clone = app.clone_with_declaration()
    assert clone.actions(code=0) == {}
    assert [each["who"] for each in clone.history()] == ["admin"]
    clone.repo.git("switch", "--quiet", "--create", "branch")
    clone.commit(web=[one("2"), config_map("new"), secret("s", k="hunter3")])
    expected = {
        "ConfigMap/one": "update",
        "Secret/s": "update",
        "ConfigMap/new": "create",
        "ConfigMap/old": "prune",
        "Deployment/web": "prune",
    }
    folder = clone.at("web", "-n", app.namespace)
    for place in (clone, folder):
        assert place.actions(code=1) == expected
        assert place.changes("ConfigMap/one") == [("data.key", "1", "2")]
        text = place.run("plan").text
        assert "pruned by Argo CD" in text and "takes 1 pod" in text
        assert "hunter" not in text and "aHVudGVy" not in text
        assert "--by-controller" in place.sync(code=1).err
    assert [each["who"] for each in folder.history()] == ["admin"]
    assert "push it first" in clone.sync("--by-controller", code=1).err
    clone.repo.write("web/more.yaml", config_map("more"))
    assert "uncommitted" in clone.sync("--by-controller", code=1).err
    assert audit.writes(user=app.kube.sandbox.user) == []


def test_a_sync_is_argo_cds_and_adopts_nothing(app, audit):
    app.start(one(), config_map("old"), annotated(config_map("kept"), sync_options="Prune=false"))
    later = annotated(workload("Deployment", "web", 1), sync_wave=1)
    commit = app.push(one("2"), later, hook("migrate", log="migrated"))
    audit.clear()
    text = app.drive("sync").text
    assert "by Argo CD" in text and "migrated" in text
    assert (app.value("one"), app.value("old"), app.value("kept")) == ("2", None, "value")
    assert app.state["operation"]["sync"]["revision"] == commit
    assert {each.resource for each in app.writes(audit)} == {"applications"}
    assert app.owner("ConfigMap", "one") is None
    assert app.actions("--no-hooks") == {"ConfigMap/kept": "keep"}
    assert len(app.history()) == 2 and app.listed()[app.name]["deployed_by"] == "argo-cd"


def test_a_part_and_a_prune(app):
    app.start(one(), config_map("two"), config_map("old"))
    app.push(one("2"), config_map("two", key="2"))
    app.drive("sync", "--only", "ConfigMap/one")
    assert [app.value(name) for name in ("one", "two", "old")] == ["2", "value", "value"]
    app.drive("prune")
    assert [app.value(name) for name in ("one", "two", "old")] == ["2", "value", None]


def test_what_our_guards_would_hold_is_a_danger(app):
    asks = annotated(config_map("asks"), sync_options="Prune=confirm")
    kept = annotated(config_map("kept"), {"helm.sh/resource-policy": "keep"})
    app.start(one(), asks, kept, manifest("v1", "PersistentVolumeClaim", "data", spec=CLAIM))
    app.push(one())
    said = app.drive("sync", code=1).err
    for name in ("PersistentVolumeClaim", "asks", "kept"):
        assert any(name in line and "our own sync would keep" in line for line in said.split("\n"))
    assert app.get("PersistentVolumeClaim", "data")
    app.drive("sync", "--allow-dangerous")
    assert app.value("asks") is app.value("kept") is None


def test_an_object_that_every_sync_replaces_is_in_the_plan(app):
    again = annotated(config_map("again"), sync_options="Force=true,Replace=true")
    app.start(one(), again)
    assert app.actions("--by-controller", code=0) == {}
    uid = app.uid("ConfigMap", "again")
    app.push(one("2"), again)
    expected = {"ConfigMap/one": "update", "ConfigMap/again": "replace"}
    assert app.actions("--by-controller") == expected
    app.drive("sync")
    assert app.uid("ConfigMap", "again") != uid


def test_a_count_that_git_hands_to_an_autoscaler_falls(app):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 5}
    autoscaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)
    app.start(workload("Deployment", "web", 3))
    app.push(workload("Deployment", "web"), autoscaler)
    assert app.tasks()["Deployment/web"]["impact"] == ["falls to 1 pod until its autoscaler acts"]
    app.drive("sync", "--no-wait")
    assert app.get("Deployment", "web")["spec"]["replicas"] == 1
    assert app.tasks(code=0)["Deployment/web"]["surplus"] == []


def test_a_failed_sync_and_a_rollback_with_the_parameters_of_then(app):
    app.repo.write("web/kustomization.yaml", {"resources": ["objects.yaml"]})
    good = app.start(one())
    app.argo.edit(app.name, {"spec": {"source": {"kustomize": {"commonLabels": {"new": "yes"}}}}})
    app.push(one("2"), config_map("new"), hook("check", "PostSync", exit_code="1"))
    assert "Job" in app.drive("sync", code=1).err
    assert app.value("one") == "2" and app.history()[0]["result"] == "failed"
    app.drive("rollback")
    assert (app.value("one"), app.value("new")) == ("1", None)
    assert "new" not in app.get("ConfigMap", "one")["metadata"].get("labels", {})
    assert app.live["status"]["history"][-1]["revision"] == good
    assert "rolled back" in app.run("plan").text


def test_a_chart_with_values_from_a_second_source(app):
    write_chart(app.repo)
    app.repo.write("prod.yaml", {"a": "first"})
    app.repo.commit()
    chart = {"repoURL": app.repo.url, "path": "chart", "helm": {"valueFiles": ["$v/prod.yaml"]}}
    body = app.declaration(sources=[chart, {"repoURL": app.repo.url, "ref": "v"}])
    del body["spec"]["source"]
    app.kube.apply(body)
    app.drive("sync")
    app.repo.write("prod.yaml", {"a": "second"})
    commit = app.repo.commit()
    app.drive("sync")
    assert app.state["operation"]["sync"]["revisions"] == [commit, commit]
    assert "second" in app.get("ConfigMap", app.name)["data"]["values"]
    app.drive("rollback")
    assert "first" in app.get("ConfigMap", app.name)["data"]["values"]


def test_an_application_that_leaves_its_parent_is_a_prune(app):
    child = application(f"{app.name}-child", {"repoURL": app.repo.url, "path": "absent"})
    child["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    app.start(one(), child)
    assert app.actions(code=0) == {}
    app.push(one())
    assert app.actions() == {f"Application/{app.name}-child": "prune"}
    assert "all that it deploys" in app.drive("sync", code=1).err
    app.drive("sync", "--allow-dangerous")
    app.kube.wait_for(lambda: app.argo.application(f"{app.name}-child") is None)


def test_a_rollback_suspends_automatic_sync_and_resume_restores_it(app):
    app.start(one(), syncPolicy=AUTOMATIC)
    app.push(one("2"))
    app.await_automatic_sync()
    assert "also suspends" in app.drive("rollback").text
    assert app.live["spec"]["syncPolicy"]["automated"]["enabled"] is False
    app.kube.wait_for(lambda: app.live["status"]["sync"]["status"] == "OutOfSync")
    assert app.value("one") == "1"
    assert "suspended already" in app.run("suspend", "--yes").expect(0).out
    app.run("resume", "--yes").expect(0)
    assert app.live["spec"]["syncPolicy"] == AUTOMATIC
    app.kube.wait_for(lambda: app.value("one") == "2")


def test_the_approved_commit_is_synced_though_the_branch_moves_on(app):
    app.start(one())
    approved = app.push(one("2"), hook("slow", delay="4s"))
    with app.spawn("sync", "--by-controller", "--yes") as run:
        app.kube.wait_for(lambda: app.get("Job", "slow"))
        app.push(one("3"))
        assert run.wait(90) == 0
    assert app.value("one") == "2" and app.state["syncResult"]["revision"] == approved


def test_a_cluster_that_is_not_what_was_approved_fails_the_run(app):
    """Argo CD's own settings are no part of a plan."""
    app.start(one())
    app.push(one("2"), secret("unseen", k="v"))
    excluded = json.dumps([{"apiGroups": [""], "kinds": ["Secret"], "clusters": ["*"]}])
    settings = ("v1", "ConfigMap", "argocd-cm", "argocd")
    app.kube.patch(*settings, {"data": {"resource.exclusions": excluded}})
    try:
        said = app.drive("sync", code=1).err
    finally:
        app.kube.patch(*settings, {"data": None})
    assert "not what was approved" in said and "unseen" in said
    assert app.history()[0]["result"] == "failed"


@pytest.mark.parametrize("asked", ["here", "in Argo CD"])
def test_abort(app, asked):
    app.start(one())
    app.push(one("2"), hook("stuck", delay="600s"))
    if asked == "here":
        with app.spawn("sync", "--by-controller", "--yes") as run:
            app.kube.wait_for(lambda: app.get("Job", "stuck"))
            app.run("abort", "--yes").expect(0)
            assert run.wait(90) == 1
    else:
        app.argo.edit(app.name, {"operation": {"sync": {}}, "status": {"operationState": None}})
        app.kube.wait_for(lambda: app.get("Job", "stuck"))
        assert app.listed()[app.name]["result"] == "running"
        assert "under way" in app.drive("sync", code=1).err
        app.run("abort", "--yes").expect(0)
    assert "operation" not in app.live and app.value("one") == "1"
    assert app.history()[0]["result"] == "aborted"


def test_our_rules_and_the_app_projects_hold(app, tmp_path):
    key = make_key(tmp_path, "bob")
    config = {"manifest_projects": [{"expand": True, "inventory_namespace": app.namespace}]}
    app.repo.write("gitops-tui.yaml", {"gitops": config})
    app.kube.apply(app_project(app.name))
    app.start(one(), project=app.name)
    app.push(one("2"))
    app.run("freeze", "--reason", "incident").expect(0)
    assert "frozen" in app.drive("sync", code=1).err
    app.run("freeze", "--lift").expect(0)
    window = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
    app.kube.apply(app_project(app.name, syncWindows=[window]))
    assert "frozen" in app.drive("sync", code=1).err
    assert "window" in app.drive("sync", "--break-glass", "now", code=1).err
    app.kube.apply(app_project(app.name, namespaceResourceBlacklist=[{"group": "", "kind": "*"}]))
    assert "does not permit" in app.drive("sync", code=1).err
    app.kube.apply(app_project(app.name))
    app.repo.write("approvers", entry("bob", key))
    rules = {"name": "*", "approvals": 1, "approvers_file": "approvers"}
    app.repo.write("gitops-tui.yaml", {"gitops": config | {"contexts": [rules]}})
    app.repo.commit()
    loading._fetched.clear()  # as in a new process
    assert "0 of 1 approval" in app.drive("sync", code=1).err
    assert app.value("one") == "1"
    app.run("approve", "--by-controller", "--yes", "--key", key).expect(0)
    app.drive("sync")
    assert app.value("one") == "2"
    app.repo.remove("gitops-tui.yaml")
    app.push(one("3"))
    loading._fetched.clear()
    assert "0 of 1 approval" in app.drive("sync", code=1).err


def test_adoption_waits_until_argo_cd_can_neither_undo_nor_delete(app):
    app.start(one(), syncPolicy=AUTOMATIC)
    app.argo.edit(
        app.name, {"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}
    )
    clone = app.clone_with_declaration(syncPolicy=AUTOMATIC)
    assert "would undo this" in clone.sync(*ADOPT, code=1).err
    clone.run("suspend", "--yes").expect(0)
    assert "resources finalizer" in clone.sync(*ADOPT, code=1).err
    assert app.owner("ConfigMap", "one") is None
    app.argo.edit(app.name, {"metadata": {"finalizers": None}})
    clone.sync(*ADOPT)
    assert [
        each["deployed_by"]
        for each in app.listed("-n", f"{app.name},default").values()
        if each["name"] == app.name
    ] == ["gitops-tui"]
    app.kube.delete(API, "Application", app.name, "argocd", wait=True)
    assert app.owner("ConfigMap", "one") and clone.actions(code=0) == {}


def test_the_real_crd_accepts_every_request(app, corpus):
    crd = corpus / "argo-cd/manifests/crds/application-crd.yaml"
    app.kube.apply(yaml.load(crd.read_text(), yaml.CSafeLoader))
    try:
        app.start(one(), syncPolicy=AUTOMATIC)
        app.run("suspend", "--yes").expect(0)
        app.push(one("2"), config_map("two"))
        app.drive("sync", "--only", "ConfigMap/one")
        app.drive("sync", "--no-hooks")
        app.drive("rollback")
        assert (app.value("one"), app.value("two")) == ("1", None)
        app.run("resume", "--yes").expect(0)
    finally:
        install_kinds(app.kube)


def test_another_repository_is_synced_at_the_commit_that_was_planned(app, tmp_path):
    other = Repo(tmp_path / "other")
    other.write("more/two.yaml", config_map("two"))
    commits = [app.push(one()), other.commit()]
    body = app.declaration()
    more = {"repoURL": other.url, "path": "more", "targetRevision": "main"}
    body["spec"]["sources"] = [body["spec"].pop("source"), more]
    app.kube.apply(body)
    app.drive("sync")
    assert app.state["operation"]["sync"]["revisions"] == commits
    assert app.get("ConfigMap", "two")
