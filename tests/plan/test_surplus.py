"""Fields that people added, and `--remove-surplus`. On a real API server."""

from tests.support.manifests import job, manifest, workload
from tests.support.site import config_map
from tests.support.webhook import webhook

WEB = workload("Deployment", "web")
ENV = "spec.template.spec.containers[main].env[DEBUG]"


def pod_template(site):
    return site.get("Deployment", "web")["spec"]["template"]


def set_env(site):
    site.kube.kubectl("set", "env", "-n", site.namespace, "deployment/web", "DEBUG=1")


def test_a_variable_set_by_hand_is_out_of_sync_until_it_is_removed_on_request(site):
    site.deploy(WEB)
    set_env(site)
    assert "--remove-surplus removes it" in site.run("plan").expect(1).out
    assert "surplus" in site.run("status").expect(1).out
    assert "Out of sync" in site.sync().out
    assert pod_template(site)["spec"]["containers"][0]["env"]

    plain, removing = site.plan(), site.plan("--remove-surplus", code=1)
    (task,) = removing["tasks"]
    assert (task["action"], task["surplus"]) == ("update", [])
    assert [(c["path"], c["desired"]) for c in task["changes"]] == [(ENV, None)]
    site.run("sync", "--approve", plain["digest"], "--remove-surplus").expect(1)
    site.run("sync", "--approve", removing["digest"], "--remove-surplus").expect(0)
    assert "env" not in pod_template(site)["spec"]["containers"][0]
    site.plan(code=0)


def test_a_backup_suspended_by_hand_is_resumed(site, kube):
    spec = {"schedule": "0 3 1 1 *", "jobTemplate": {"spec": job("backup")["spec"]}}
    site.deploy(manifest("batch/v1", "CronJob", "backup", spec=spec))
    place = ("batch/v1", "CronJob", "backup", site.namespace)
    kube.patch(*place, {"spec": {"suspend": True}}, manager="kubectl-patch")
    site.plan(code=1)
    assert site.changes("CronJob/backup", "--remove-surplus") == [("spec.suspend", True, False)]
    site.sync("--remove-surplus")
    assert kube.get(*place)["spec"]["suspend"] is False
    site.plan(code=0)


def test_restarts_replica_counts_and_controllers_fields_are_neither_counted_nor_removed(site, kube):
    site.deploy(WEB, config_map("c", a="1"))
    kube.kubectl("rollout", "restart", "-n", site.namespace, "deployment/web")
    kube.kubectl("scale", "-n", site.namespace, "deployment/web", "--replicas=2")
    site.edit("Deployment", "web", {"spec": {"minReadySeconds": 1}}, "operator")
    site.edit("ConfigMap", "c", {"metadata": {"labels": {"note": "mine"}}, "data": {"b": "2"}})
    site.plan(code=0)
    set_env(site)
    assert [path for path, *_ in site.changes("Deployment/web", "--remove-surplus")] == [ENV]
    site.sync("--remove-surplus")
    spec = site.get("Deployment", "web")["spec"]
    assert (spec["replicas"], spec["minReadySeconds"]) == (2, 1)
    assert "kubectl.kubernetes.io/restartedAt" in spec["template"]["metadata"]["annotations"]
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}
    site.plan("--remove-surplus", code=0)


def test_what_the_config_ignores_is_neither_counted_nor_removed(site):
    pointer = "/spec/template/spec/containers/*/env"
    site.configure(ignore_differences=[{"kind": "Deployment", "json_pointers": [pointer]}])
    site.deploy(WEB)
    set_env(site)
    site.sync("--remove-surplus")
    site.plan(code=0)
    assert pod_template(site)["spec"]["containers"][0]["env"]


def test_a_watcher_names_a_field_added_by_hand(site):
    site.deploy(WEB)
    with site.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("in sync at")
        set_env(site)
        watcher.says(f"but out of sync: Deployment {site.namespace}/web")


def test_a_watcher_hears_of_a_webhooks_new_answer(webhook_site, tmp_path):
    def label(body):
        if body["metadata"]["name"] == "c":
            body["metadata"]["labels"] |= labels

    labels, site = {}, webhook_site
    hurry = "from core.observe import comparisons; comparisons._REWRITE_SECONDS = 1.0"
    (tmp_path / "sitecustomize.py").write_text(hurry)
    with webhook(site, ["configmaps"], label):
        site.deploy(config_map("c"))
        with site.spawn("sync", "--watch", "--yes", env={"PYTHONPATH": str(tmp_path)}) as watcher:
            watcher.says("in sync at")
            labels["tier"] = "gold"
            site.kube.wait_for(
                lambda: "tier" in site.get("ConfigMap", "c")["metadata"]["labels"], 30
            )
