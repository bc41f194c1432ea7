"""`depends_on`, in one real cluster."""

import json
import re

import pytest

from tests.support.fleet import Fleet
from tests.support.manifests import job, manifest, pod
from tests.support.site import config_map, definition, placed, secret


@pytest.fixture
def fleet(repo, namespace, kube):
    return Fleet(repo, namespace, {"one": kube})


def test_a_later_project_is_planned_with_what_an_earlier_one_brings(fleet):
    group, new = f"{fleet.namespace}.example", f"{fleet.namespace}-new"
    app = {"depends_on": ["between"], "default_namespace": new}
    fleet.configure({"app": app, "between": {"depends_on": ["base"]}, "base": {}})
    fleet.commit(
        base=[
            definition(group, scope="Cluster"),
            manifest("v1", "Namespace", new),
            manifest("v1", "ServiceAccount", "robot"),
        ],
        between=[pod("worker", spec={"serviceAccountName": "robot"})],
        app=[manifest(f"{group}/v1", "Widget", "w"), config_map("settings")],
    )
    assert "has no kind Widget" in fleet.run("plan", "--project", "app").expect(1).out
    plans = json.loads(fleet.run("plan", "-o", "json").expect(1).out)["projects"]
    assert {task["action"] for plan in plans for task in plan["tasks"]} == {"create"}
    assert [t["namespace"] for t in plans[0]["tasks"] if t["kind"] == "Widget"] == [""]
    approved = [word for plan in plans for word in ("--approve", plan["digest"])]
    said = fleet.run("sync", *approved).expect(0).out
    assert re.findall(r"\[(\w+)\] Done", said) == ["base", "between", "app"]
    fleet.run("status").expect(0)
    fleet.kube.delete("v1", "Namespace", new)
    fleet.kube.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}")


def test_a_failed_dependency_stops_its_dependants_alone(fleet):
    fleet.configure({"db": {}, "app": {"depends_on": ["db"]}, "other": {}})
    fleet.commit(
        db=[job("load", exit_code="1")], app=[config_map("app")], other=[config_map("other")]
    )
    assert (
        "[app] not synced: it comes after db, which failed" in fleet.sync("--no-wait", code=1).err
    )
    assert (fleet.values("app"), fleet.values("other")) == ([None], ["value"])
    # In sync now, so it needs no approval; but it is not healthy.
    plans = json.loads(fleet.run("plan", "-o", "json").out)["projects"]
    assert "load is degraded" in fleet.run("sync", "--approve", plans[1]["digest"]).expect(1).err
    assert fleet.values("app") == [None]


def test_with_yes_a_plan_is_made_anew_once_an_operator_has_made_its_kinds(fleet):
    group = f"{fleet.namespace}.example"
    fleet.configure({"operator": {}, "app": {"depends_on": ["operator"]}})
    widget = placed(manifest(f"{group}/v1", "Widget", "w"), fleet.namespace)
    fleet.commit(operator=[job("install", delay="10m")], app=[widget])
    with fleet.spawn("sync", "--yes") as sync:
        fleet.kube.wait_for(lambda: fleet.list("Pod"))
        fleet.kube.apply(definition(group))
        fleet.kube.list(f"{group}/v1", "Widget")
        fleet.edit("Job", "install", {"spec": {"suspend": True}})
        assert sync.wait(60) == 0
    assert "[app] its plan has changed" in sync.said()
    assert fleet.kube.get(f"{group}/v1", "Widget", "w", fleet.namespace)
    fleet.kube.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}")


def test_a_crowd_of_projects_shares_its_lists_and_gets_the_same_plans(fleet, audit, monkeypatch):
    names = ["a", "b", "c"]
    fleet.configure({name: {} for name in names})
    fleet.commit(
        **{n: [config_map(n), config_map(f"{n}-old"), secret(n, key=n * 9)] for n in names}
    )
    fleet.sync()
    fleet.commit(a=[config_map("a", key="new"), secret("a", key="a" * 9)])
    fleet.edit("ConfigMap", "b", {"metadata": {"labels": {"gitops-tui/project": "c"}}})
    member = fleet.kube.kubeconfig_for("admin", fleet.namespace)

    def plans():
        before = len(audit.requests(verb="list", resource="secrets", user=fleet.kube.sandbox.user))
        found = json.loads(fleet.run("plan", "-o", "json").expect(1).out)
        after = len(audit.requests(verb="list", resource="secrets", user=fleet.kube.sandbox.user))
        return found, after - before

    alone, lists = plans()
    monkeypatch.setattr("core.operations.plan._CROWD", 3)
    assert plans() == (alone, lists - 2)

    # One who may not list the whole cluster.
    own = json.loads(fleet.kubeconfig.read_text())
    own["users"][0]["user"] = {"token": member.token}
    fleet.kubeconfig.write_text(json.dumps(own))
    actions = [
        [[t["action"] for t in p["tasks"]] for p in f["projects"]] for f in (alone, plans()[0])
    ]
    assert actions[0] == actions[1]


def test_a_watcher_follows_flux_dependencies_below_a_project_with_no_objects(fleet):
    url, new = "https://git.example.com/team/deploy.git", f"{fleet.namespace}-new"
    source = manifest("source.toolkit.fluxcd.io/v1", "GitRepository", "own", spec={"url": url})

    def kustomization(name, **more):
        spec = {"path": name, "sourceRef": {"kind": "GitRepository", "name": "own"}, **more}
        return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=spec)

    fleet.repo.git("remote", "add", "origin", url)
    fleet.repo.write("base/namespace.yaml", manifest("v1", "Namespace", new))
    fleet.repo.write("app/settings.yaml", placed(config_map("settings"), new))
    fleet.configure({"top": {"expand": True}})
    app = kustomization("app", dependsOn=[{"name": "base"}])
    fleet.commit(top=[source, app, kustomization("base")])
    with fleet.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("[app] Done")
    assert re.findall(r"\[(\w+)\] Done", watcher.said()) == ["base", "app"]
    assert "refused" not in watcher.said()
    fleet.kube.delete("v1", "Namespace", new)
