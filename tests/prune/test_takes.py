"""What goes with a prune or a replacement, on a real API server."""

import pytest
from aiohttp import web

from tests.support.fault_proxy import first, is_write
from tests.support.manifests import job, manifest, pod, workload
from tests.support.policy import in_force, policy
from tests.support.site import annotated, config_map, definition, placed, secret
from tests.support.tools import needs_kubernetes

STAYS, OWNER = config_map("stays"), config_map("owner")
DANGEROUS, REPLACE = "--allow-dangerous", "--allow-replace"


def claim_spec(size="1Gi"):
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}


CLAIM = manifest("v1", "PersistentVolumeClaim", "x", spec=claim_spec())


def owned(body, *owners):
    references = [
        {"apiVersion": each["apiVersion"], "kind": each["kind"]}
        | {name: each["metadata"][name] for name in ("name", "uid")}
        for each in owners
    ]
    return body | {"metadata": {"name": body["metadata"]["name"], "ownerReferences": references}}


def add_dependant(site, body, *owners):
    made = site.kube.apply(body, namespace=site.namespace)
    site.edit(
        body["kind"], made["metadata"]["name"], {"metadata": owned(body, *owners)["metadata"]}
    )
    return made


def taken(task):
    return sorted(f"{each['kind']}/{each['name']}" for each in task["takes"])


def test_a_secret_in_git_outlives_the_custom_object_that_owns_it(site, kube):
    group = f"{site.namespace}.example"
    kept = (definition(group), secret("s", a="b"))
    site.deploy(*kept, manifest(f"{group}/v1", "Widget", "w"))
    widget, uid = kube.get(f"{group}/v1", "Widget", "w", site.namespace), site.uid("Secret", "s")
    site.edit("Secret", "s", owned(secret("s"), widget), "sealer")
    site.commit(*kept)
    task = site.tasks(DANGEROUS, code=1)["Widget/w"]
    assert task["action"] == "keep"
    assert task["reason"] == f"deleting it would take Secret {site.namespace}/s: it is in Git"
    site.sync(DANGEROUS)
    assert site.uid("Secret", "s") == uid


def test_the_plan_lists_the_whole_chain_and_spares_what_has_another_owner(site, kube):
    site.deploy(STAYS, OWNER, workload("Deployment", "web"))
    owner, stays = site.get("ConfigMap", "owner"), site.get("ConfigMap", "stays")
    add_dependant(site, secret("grandchild"), add_dependant(site, config_map("child"), owner))
    add_dependant(site, config_map("shared"), owner, stays)
    site.commit(STAYS)
    tasks = site.tasks()
    assert taken(tasks["ConfigMap/owner"]) == ["ConfigMap/child", "Secret/grandchild"]
    assert [each["kind"] for each in tasks["Deployment/web"]["takes"]] == ["Pod", "ReplicaSet"]
    assert f"takes with it: ConfigMap {site.namespace}/child, Secret" in site.sync().out
    kube.wait_for(lambda: site.get("Secret", "grandchild") is None)
    assert site.get("ConfigMap", "shared")


def test_a_hook_that_runs_only_after_a_failure_is_listed_with_its_owner(site):
    site.deploy(STAYS, OWNER, config_map("alarm"))
    site.edit("ConfigMap", "alarm", owned(config_map("alarm"), site.get("ConfigMap", "owner")))
    site.commit(STAYS, annotated(config_map("alarm"), hook="SyncFail"))
    assert taken(site.tasks()["ConfigMap/owner"]) == ["ConfigMap/alarm"]
    site.sync()
    assert site.get("ConfigMap", "owner") is None


def test_what_goes_only_after_a_failure_is_not_listed_with_a_prune(site):
    site.deploy(STAYS, OWNER, config_map("alarm"))
    owners = (site.get("ConfigMap", name) for name in ("owner", "alarm"))
    add_dependant(site, config_map("shared"), *owners)
    site.commit(STAYS, annotated(config_map("alarm"), hook="SyncFail"))
    tasks = site.tasks()
    assert taken(tasks["ConfigMap/owner"]) == []
    assert taken(tasks["ConfigMap/alarm"]) == ["ConfigMap/shared"]
    site.sync()
    assert site.get("ConfigMap", "owner") is None and site.get("ConfigMap", "shared")


def test_a_hook_that_runs_only_after_a_failure_keeps_what_its_object_uses(site):
    def mounting(*names):
        volumes = [{"name": name, "configMap": {"name": name}} for name in names]
        return workload("Deployment", "alarm", spec={"volumes": volumes})

    site.kube.apply(config_map("its-own"), namespace=site.namespace)
    site.deploy(STAYS, config_map("used"), mounting("used", "its-own"))
    site.edit("ConfigMap", "its-own", owned(config_map("its-own"), site.get("Deployment", "alarm")))
    site.commit(STAYS, annotated(mounting(), hook="SyncFail"))
    tasks = site.tasks()
    assert tasks["ConfigMap/used"]["action"] == "keep"
    assert f"Deployment {site.namespace}/alarm still uses it" in tasks["ConfigMap/used"]["reason"]
    assert "ConfigMap/its-own" in taken(tasks["Deployment/alarm"])
    site.sync()
    assert site.get("ConfigMap", "used")


def test_a_dependant_that_holds_data_needs_consent(site):
    site.deploy(STAYS, OWNER)
    add_dependant(site, CLAIM, site.get("ConfigMap", "owner"))
    site.commit(STAYS)
    reason = site.tasks()["ConfigMap/owner"]["reason"]
    assert "would take PersistentVolumeClaim" in reason
    assert DANGEROUS in reason
    assert "PersistentVolumeClaim/x" in taken(site.tasks(DANGEROUS)["ConfigMap/owner"])


def test_a_new_dependant_moves_the_digest_or_stops_the_delete(site):
    site.deploy(STAYS, OWNER)
    site.commit(STAYS, pod("gate", ignore="true"))
    digest = site.plan()["digest"]
    add_dependant(site, config_map("early"), site.get("ConfigMap", "owner"))
    assert site.plan()["digest"] != digest
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        add_dependant(site, config_map("late"), site.get("ConfigMap", "owner"))
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(60) == 0
        assert "late: it was not in the plan" in process.said()
    assert site.get("ConfigMap", "late")


def test_a_strangers_dependant_holds_its_namespace(site, kube):
    name = f"{site.namespace}-b"
    site.deploy(STAYS, manifest("v1", "Namespace", name))
    kube.apply(placed(owned(CLAIM, kube.get("v1", "Namespace", site.namespace)), name))
    site.commit(STAYS)
    task = site.tasks(DANGEROUS)[f"Namespace/{name}"]
    assert (task["action"], f"PersistentVolumeClaim {name}/x" in task["reason"]) == ("keep", True)
    kube.delete("v1", "Namespace", name)


def database(size, app="db"):
    body = workload("StatefulSet", app, 1) | {"metadata": {"name": "db"}}
    body["spec"]["persistentVolumeClaimRetentionPolicy"] = {"whenDeleted": "Delete"}
    body["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "d"}, "spec": claim_spec(size)}]
    return body


def test_a_stateful_set_is_replaced_around_its_pods_and_claims(site):
    needs_kubernetes(27, "a retention policy for claims")
    site.deploy(database("1Gi"))
    places = (("Pod", "db-0"), ("PersistentVolumeClaim", "d-db-0"), ("StatefulSet", "db"))
    before = [site.uid(*place) for place in places]
    site.commit(database("1Gi", app="other"))
    assert "would take PersistentVolumeClaim" in site.tasks(REPLACE)["StatefulSet/db"]["reason"]
    site.commit(database("2Gi"))
    assert "existing claims keep their size" in site.sync(REPLACE).out
    same = [site.uid(*place) == uid for place, uid in zip(places, before, strict=True)]
    assert same == [True, True, False]


def task_job(image, **spec):
    body = job("task")
    body["spec"]["template"]["spec"]["containers"][0]["image"] = image
    return body | {"spec": body["spec"] | spec}


@pytest.mark.parametrize("flags", [(), ("--read-only",)], ids=["writer", "read-only"])
def test_nothing_is_replaced_by_what_the_server_would_refuse(site, kube, flags):
    def planned():
        task = site.tasks(REPLACE, *flags)["Job/task"]
        return task["action"], task["reason"]

    site.deploy(task_job("example.invalid/a:1"))
    uid = site.uid("Job", "task")
    site.commit(task_job("example.invalid/a:2", backoffLimit=-1))
    assert planned()[0] == "blocked"
    assert "backoffLimit" in planned()[1]
    site.commit(task_job("example.invalid/a:2"))
    assert planned()[0] == "replace"
    with in_force(kube, policy(site.namespace, "jobs", "false", ["CREATE"])):
        kube.wait_for(lambda: planned()[0] == "blocked")
        assert "its replacement would be refused" in site.sync(REPLACE, code=1).err
    assert site.uid("Job", "task") == uid


def test_the_old_objects_own_quota_does_not_refuse_its_successor(site, kube):
    quota = manifest("v1", "ResourceQuota", "q", spec={"hard": {"count/jobs.batch": "1"}})
    site.deploy(task_job("example.invalid/a:1"))
    kube.apply(quota, namespace=site.namespace)
    kube.wait_for(lambda: site.get("ResourceQuota", "q")["status"].get("used"))
    site.commit(task_job("example.invalid/a:2"))
    site.sync(REPLACE)
    assert site.actions(code=0) == {}


@pytest.mark.parametrize("argo", [{}, {"hook": "PreSync"}], ids=["replaced", "hook"])
@pytest.mark.parametrize("catch_up", [10, 0], ids=["soon", "late"])
def test_a_successor_waits_for_the_quota_to_notice_the_delete(
    site, proxy, argo, catch_up, monkeypatch
):
    monkeypatch.setattr("core.sync.patience.CATCH_UP_SECONDS", catch_up)

    def is_creation(request):
        return request.method == "PATCH" and "/jobs/" in request.path and is_write(request)

    site.deploy(config_map("c", v="1"), annotated(task_job("example.invalid/a:1"), **argo))
    site.commit(config_map("c", v="2"), annotated(task_job("example.invalid/a:2"), **argo))
    refusal = {"kind": "Status", "code": 403, "message": "exceeded quota: q"}
    proxy.rule = first(1, web.json_response(refusal, status=403), is_creation)
    site.sync(REPLACE, kubeconfig=proxy.kubeconfig)
    assert proxy.faults[403] == 1
    (container,) = site.get("Job", "task")["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "example.invalid/a:2"


def service(name, address, *node_ports, **spec):
    ports = [{"name": f"p{n}", "port": 80 + n, "nodePort": p} for n, p in enumerate(node_ports)]
    spec = {"type": "NodePort", "clusterIP": f"127.77.0.{address}", "ports": ports, **spec}
    return manifest("v1", "Service", name, spec=spec)


def test_a_service_is_replaced_only_if_its_ports_and_address_can_be_had(site, kube):
    other = service("other", 201, 30061)
    site.deploy(other, service("s", 202, 30062))
    uid = site.uid("Service", "s")
    for successor, why in [
        (service("s", 203, 80), "not in the valid range"),
        (service("s", 203, 30062, 80), "not in the valid range"),
        (service("s", 201, 30062), "already allocated"),
        (service("s", 203, 30062, 30061), "already allocated"),
        (service("s", 203, 30062, sessionAffinity="Sticky"), "Sticky"),
    ]:
        site.commit(other, successor)
        assert why in site.sync(REPLACE, code=1).text
        assert site.uid("Service", "s") == uid
    site.commit(other, service("s", 203, 30062, 30063))
    site.sync(REPLACE)
    assert site.actions(code=0) == {}
    assert site.uid("Service", "s") != uid
    for name in ("s", "other"):
        kube.delete("v1", "Service", name, site.namespace)


class TestLostInventory:
    def inventory(self, site):
        return site.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")[0]

    def test_a_deleted_inventory_is_reported_until_it_is_reclaimed(self, site, kube):
        service = manifest(
            "v1", "Service", "s", spec={"ports": [{"port": 1}], "selector": {"a": "b"}}
        )
        site.deploy(STAYS, secret("leaves"), service)
        kube.delete("v1", "ConfigMap", self.inventory(site)["metadata"]["name"], site.namespace)
        site.commit(STAYS, service)
        assert "the inventory has lost ConfigMap" in site.run("plan").expect(1).err
        site.sync()
        assert "--reclaim" in site.tasks(code=1)["Secret/leaves"]["reason"]
        assert site.actions("--reclaim") == {"Secret/leaves": "prune"}
        site.sync("--reclaim")
        assert (site.get("Secret", "leaves"), site.actions(code=0)) == (None, {})

    def test_an_inventory_from_an_older_backup(self, site, kube):
        site.deploy(STAYS)
        backup = self.inventory(site)
        site.deploy(STAYS, annotated(secret("later"), sync_options="Prune=false"))
        del backup["metadata"]["resourceVersion"]
        path = kube.path("v1", "ConfigMap", backup["metadata"]["name"], site.namespace)
        kube.request("PUT", path, backup)
        site.commit(STAYS)
        assert "--reclaim" in site.tasks(code=1)["Secret/later"]["reason"]
        site.sync("--reclaim")
        assert f"{site.namespace}_later__Secret" in site.inventory()
        assert "Prune=false" in site.tasks()["Secret/later"]["reason"]

    def test_the_same_project_in_another_namespace_is_not_lost(self, site, neighbour, kube):
        other = kube.create_namespace()
        neighbour.configure(inventory_id=other)
        site.configure(inventory_id=other)
        neighbour.flags = ["-n", other]
        neighbour.deploy(config_map("theirs"))
        site.deploy(STAYS)
        assert site.actions("--reclaim", code=0) == {}
        kube.delete("v1", "Namespace", other)
