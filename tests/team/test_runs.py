"""Watchers, aborts and the flags for scripts."""

import json
import signal
import time

from tests.support.charts import facts, write_chart
from tests.support.manifests import manifest, workload
from tests.support.site import config_map

GOOD, CRASH = workload("Deployment", "web"), workload("Deployment", "web", outcome="crash")
ALWAYS = [{"schedule": "* * * * *", "duration": "1h", "reason": "always"}]


def test_a_watcher_follows_its_config_while_another_project_waits(team, kube):
    team.configure(a={}, b={})
    team.commit(a=[CRASH], b=[config_map("b"), config_map("old")])
    with team.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("[b] in sync")
        watcher.says("web: waiting")
        team.configure(a={}, b={}, contexts=[{"name": "*", "freezes": ALWAYS}])
        team.commit(b=[config_map("b", key="2")])
        watcher.says("[b] refused: frozen")
    assert (team.value("b"), team.value("old")) == ("value", "value")


def test_anybody_can_abort_a_run_and_it_stays_aborted(team, kube):
    team.configure(shop={})
    good = team.commit(shop=[GOOD])
    team.sync()
    assert "No run" in team.run("abort", "--yes").expect(0).out
    team.commit(shop=[CRASH])
    with team.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("web: waiting")
        assert "`gitops-tui abort`" in team.run("rollback", "--yes", "--to", good).expect(1).err
        assert team.listed()["shop"]["result"] == "running"
        team.run("abort", "--yes", "--reason", "it crashes").expect(0)
        watcher.says("it waits for a new commit")
        assert team.history()[0]["message"].endswith(": it crashes")
        team.run("rollback", "--yes").expect(0)
        watcher.says("held by a rollback")
    assert [each["result"] for each in team.history()] == ["succeeded", "aborted", "succeeded"]


def test_a_rollback_offers_to_abort(team, terminal):
    team.configure(shop={})
    team.commit(shop=[GOOD])
    team.sync()
    team.commit(shop=[CRASH])
    with team.spawn("sync", "--yes") as stuck:
        stuck.says("web: waiting")
        screen = terminal("rollback", team.repo.path, "--yes")
        screen.wait_for("Abort the sync of shop")
        screen.press("y", "enter")
        screen.wait_for("1 updated")
        assert stuck.wait() == 1


def test_a_dead_runners_run_is_closed(team):
    team.configure(shop={})
    team.commit(shop=[CRASH])
    with team.spawn("sync", "--yes") as killed:
        killed.says("web: waiting")
        killed.send_signal(signal.SIGKILL)
    team.run("abort", "--from-cluster", "-n", team.namespace, "--yes").expect(0)
    assert [each["result"] for each in team.history()] == ["aborted"]


def test_a_random_value_is_no_drift(team, kube):
    chart = team.at(".", "-n", team.namespace)
    write_chart(team.repo, facts("c", rollme="randAlphaNum 5", key='"1"'))
    chart.sync()
    first = team.get("ConfigMap", "c")["data"]
    with (
        chart.spawn("sync", "--watch", "--yes") as one,
        chart.spawn("sync", "--watch", "--yes") as two,
    ):
        one.says("nothing to do"), two.says("nothing to do")
        assert team.get("ConfigMap", "c")["data"] == first
        team.edit("ConfigMap", "c", {"data": {"key": "edited"}})
        kube.wait_for(lambda: team.value("c") == "1")
        time.sleep(3)
    assert len(chart.history()) == 2


def test_values_from_a_dependency(team):
    write_chart(team.repo, facts("c", key=".Values.size"), folder="shop")
    source = {"kind": "ConfigMap", "name": "values"}
    team.configure(base={}, shop={"depends_on": ["base"], "helm": {"values_from": [source]}})
    for size in ("one", "two"):
        team.commit(base=[config_map("values", **{"values.yaml": f"size: {size}"})])
        team.sync()
        assert team.value("c") == size


def test_project_repeats_and_results_are_json(team):
    team.configure(a={}, b={}, c={})
    commit = team.commit(**{name: [config_map(name)] for name in "abc"})
    done = json.loads(team.sync("--project", "a", "--project", "b", "-o", "json").out)["projects"]
    assert [(p["name"], p["result"], p["revision"]) for p in done] == [
        (name, "succeeded", commit) for name in "ab"
    ]
    assert [(t["action"], t["name"], t["state"]) for t in done[0]["tasks"]] == [
        ("create", "a", "done")
    ]
    assert team.value("c") is None
    refused = json.loads(team.run("sync", "--project", "c", "-o", "json").expect(1).out)
    assert (refused["projects"][0]["result"], "no terminal" in refused["error"]) == (
        "refused",
        True,
    )
    for command in ("sync", "plan", "retire"):
        assert (
            "no"
            in json.loads(team.run(command, "--project", "d", "-o", "json").expect(2).out)["error"]
        )


def test_a_saved_plan_remembers_expand(team, tmp_path):
    to = {"server": "https://kubernetes.default.svc", "namespace": team.namespace}
    spec = {
        "project": "default",
        "source": {"repoURL": team.repo.url, "path": "shop"},
        "destination": to,
    }
    team.commit(
        apps=[manifest("argoproj.io/v1alpha1", "Application", "shop", spec=spec)],
        shop=[config_map("c")],
    )
    apps = team.at("apps")
    apps.run("plan", "-n", team.namespace, "--expand", "--out", tmp_path / "saved").expect(1)
    apps.run("sync", "--plan", tmp_path / "saved").expect(0)
    assert team.value("c") == "value"
