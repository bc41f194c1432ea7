"""Rollouts over three real control planes."""

import json
import re
import socket

import pytest
from aiohttp import web

from core.sandbox import Sandbox
from tests.support.fleet import Fleet
from tests.support.kube import Kube
from tests.support.manifests import workload
from tests.support.site import config_map, hook

STAGES = [{"contexts": ["canary"]}, {"contexts": ["prod-*"], "parallel": 1}]


@pytest.fixture(scope="module")
def third_kube(tools_on_path):
    with Sandbox() as running:
        yield Kube(running)


@pytest.fixture
def fleet(repo, namespace, kube, webhook_kube, third_kube):
    yield Fleet(repo, namespace, {"canary": kube, "prod-eu": webhook_kube, "prod-us": third_kube})
    webhook_kube.delete("v1", "Namespace", namespace)


def settings(value):
    return config_map("settings", key=value)


def versions(site):
    """Of everything that a sync writes, its own records too."""
    found = (each for kind in ("ConfigMap", "Lease", "Job") for each in site.list(kind))
    return {
        (each["kind"], name): each["metadata"]["resourceVersion"]
        for each in found
        if (name := each["metadata"]["name"]) != "kube-root-ca.crt"
    }


def test_a_failed_canary_leaves_the_other_two_untouched(fleet):
    fleet.configure({"shop": {}}, STAGES)
    fleet.commit(shop=[settings("1")])
    done = re.findall(r"\[shop on (\S+)\] Done", fleet.sync().out)
    assert done == ["canary", "prod-eu", "prod-us"]
    before = [versions(fleet.on(name)) for name in ("prod-eu", "prod-us")]

    fleet.commit(shop=[settings("2"), hook("smoke", "PostSync", exit_code="1")])
    said = fleet.sync(code=1).err
    assert "[shop on prod-us] not synced: it comes after shop on canary, which failed" in said
    assert fleet.values() == ["2", "1", "1"]
    assert [versions(fleet.on(name)) for name in ("prod-eu", "prod-us")] == before

    fleet.commit(shop=[settings("3")])
    fleet.on("prod-us").edit("ConfigMap", "settings", {"data": {"key": "1"}})
    shown = fleet.run("plan").expect(1).out
    assert shown.index("Only on prod-eu, prod-us") < shown.index("Only on canary")
    assert shown.count("ConfigMap") == 2
    approved = [
        word for d in re.findall(r"Digest for .*: (\w+)", shown) for word in ("--approve", d)
    ]
    assert "not the approved" in fleet.run("sync", *approved[:4]).expect(1).err
    fleet.run("sync", *approved).expect(0)
    assert fleet.values() == ["3", "3", "3"]


def test_a_canary_that_degrades_while_it_soaks_stops_the_rest(fleet):
    fleet.configure({"shop": {}}, [{"contexts": ["canary"], "soak": "5m"}])
    fleet.commit(shop=[settings("1"), workload("Deployment", "web")])
    with fleet.spawn("sync", "--yes") as sync:
        sync.says("stage 1 soaks for")
        fleet.kube.delete("apps/v1", "Deployment", "web", fleet.namespace)
        assert sync.wait(60) == 1
    assert "web is missing" in sync.said()
    assert fleet.values() == ["1", None, None]


def test_a_pause_needs_a_person_and_a_new_commit_passes_no_stage_unseen(fleet, terminal):
    fleet.configure({"shop": {}}, [STAGES[0], {"contexts": ["prod-*"], "pause": True}])
    fleet.commit(shop=[settings("1")])
    assert "run it with --context prod-eu,prod-us" in fleet.sync(code=1).err
    assert fleet.values() == ["1", None, None]
    fleet.sync("--context", "prod-*")

    fleet.commit(shop=[settings("2")])
    screen = terminal(*fleet.words("sync"), columns=120, rows=50)
    screen.wait_for("Sync all the above on canary, prod-eu, prod-us?")
    screen.send("y\r")
    screen.wait_for("Go on with stage 2")
    fleet.commit(shop=[settings("3")])
    screen.send("y\r")
    screen.wait_for("[shop on prod-eu] Done")
    screen.wait_for("[shop on prod-us] Done")
    assert fleet.values() == ["2", "2", "2"]


def test_a_silent_cluster_delays_no_other_but_stops_later_stages(fleet):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        fleet.add_context("lost", fleet.kube, f"https://127.0.0.1:{silent.getsockname()[1]}")
        first = {"contexts": ["lost", "canary", "prod-eu"], "parallel": 1}
        fleet.configure({"shop": {"contexts": ["lost", *fleet.kubes]}}, [first])
        fleet.commit(shop=[settings("1")])
        with fleet.spawn("sync", "--yes") as sync:
            sync.says("[shop on prod-eu] Done")
            assert "cannot reach" not in sync.said()
            silent.close()
            assert sync.wait(60) == 2
    assert fleet.values() == ["1", "1", None]
    projects = json.loads(fleet.run("plan", "-o", "json").expect(2).out)["projects"]
    assert [p["context"] for p in projects if "error" in p] == ["lost"]


def test_a_watcher_keeps_to_the_stages(fleet):
    fleet.configure({"shop": {}}, [{"contexts": ["canary"], "soak": "1s"}, STAGES[1]])
    fleet.commit(shop=[settings("1")])
    with fleet.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("[shop on prod-us] Done")
        assert "comes after shop on canary, which is soaking" in watcher.said()
        fleet.commit(shop=[settings("2"), hook("smoke", "PostSync", exit_code="1")])
        watcher.says("comes after shop on canary, which failed")
        assert fleet.values() == ["2", "1", "1"]
        fleet.commit(shop=[settings("3")])
        fleet.kube.wait_for(lambda: fleet.values() == ["3", "3", "3"])


def test_a_cluster_that_answers_late_gets_the_same_commit(fleet, proxy):
    fleet.add_context(
        "late",
        fleet.kube,
        json.loads(proxy.kubeconfig.read_text())["clusters"][0]["cluster"]["server"],
    )
    projects = {"base": {}, "shop": {"depends_on": ["base"]}}
    both = {"contexts": ["prod-eu", "late"]}
    fleet.configure(
        {name: both | own for name, own in projects.items()}, [{"contexts": ["prod-eu"]}]
    )
    fleet.commit(base=[config_map("base")], shop=[settings("1")])
    proxy.rule = lambda request: web.Response(status=503, headers={"Retry-After": "3"})
    with fleet.spawn("sync", "--yes") as sync:
        sync.says("[shop on prod-eu] Done")
        fleet.commit(shop=[settings("2")])
        proxy.rule = lambda request: None
        assert sync.wait(60) == 0
    assert fleet.values() == ["1", "1", None]


@pytest.mark.parametrize("stages", ["soak", "pause"])
def test_a_canary_that_is_rolled_back_stops_the_rollout(fleet, terminal, stages):
    fleet.configure({"shop": {}})
    fleet.commit(shop=[settings("1")])
    fleet.sync()
    later = {"contexts": ["prod-*"], "pause": stages == "pause"}
    fleet.configure(
        {"shop": {}}, [{"contexts": ["canary"], "soak": "5m" if stages == "soak" else "0s"}, later]
    )
    fleet.commit(shop=[settings("2")])
    screen = terminal(*fleet.words("sync", "--yes"), columns=160, rows=50)
    screen.wait_for("stage 1 soaks" if stages == "soak" else "Go on with stage 2")
    fleet.run("rollback", "--context", "canary", "--yes").expect(0)
    if stages == "pause":
        screen.send("y\r")
    screen.wait_for("no longer has this revision")
    assert (screen.wait_for_exit(), fleet.values()) == (1, ["1", "1", "1"])


def test_switching_pruning_on_waits_its_turn(fleet):
    stages = [STAGES[0], {"contexts": ["prod-*"], "pause": True}]
    fleet.configure({"shop": {"prune": False}}, stages)
    for objects in ([settings("1"), config_map("old")], [settings("1")]):
        fleet.commit(shop=objects)
        fleet.sync("--context", "canary"), fleet.sync("--context", "prod-*")
    with fleet.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("[shop on prod-us] in sync")
        fleet.configure({"shop": {}}, stages)
        fleet.commit()
        watcher.says("1 pruned")
        watcher.says("stage 2 waits for a person")
    assert fleet.values("old") == [None, "value", "value"]
