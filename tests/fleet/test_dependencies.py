"""`depends_on`, in one real cluster."""

import json
import re

import pytest

from tests.support.fleet import Fleet
from tests.support.manifests import job, manifest, pod
from tests.support.site import config_map, definition, placed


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
