"""A watcher of many projects pays for what changed, and replicas divide them."""

import json
import re
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.fleet.shares import DIVIDED_FROM, replica_for
from tests.support.repo import Repo
from tests.support.site import config_map, secret
from tests.support.team import Team

NAMES = [f"p{number}" for number in range(6)]
WATCH = ("sync", "--watch", "--yes")


@pytest.fixture
def team(repo, namespace, kube):
    return Team(repo, namespace, kube)


def deploy(team, names):
    team.configure(**{name: {} for name in names})
    team.commit(**{name: [config_map(name, key="1")] for name in names})


def await_calm(watcher, names):
    for name in names:
        watcher.says(f"[{name}] in sync")


@pytest.mark.parametrize("flags", [(), ("--ref", "main")])
def test_a_commit_costs_nothing_for_the_projects_that_it_leaves_alone(team, audit, flags):
    deploy(team, NAMES)
    with team.spawn(*WATCH, *flags) as watcher:
        await_calm(watcher, NAMES)
        audit.clear()
        commit = team.commit(p0=[config_map("renamed", key="2")])
        watcher.says(f"[p0] in sync at main@{commit[:7]}")
        assert (team.value("p0"), team.value("renamed")) == (None, "2")
        about = (r.uri for r in audit.requests(user=team.kube.sandbox.user))
        assert [uri for uri in about if re.search(r"\bp[1-5]\b|%3Dp[1-5]", uri)] == []

        team.edit("ConfigMap", "p1", {"data": {"key": "by hand"}})
        watcher.says(f"[p1] in sync at main@{commit[:7]}")
        assert team.value("p1") == "1"


def test_one_watch_serves_all_and_misses_nothing(team, audit):
    deploy(team, NAMES)
    team.sync()
    audit.clear()
    with team.spawn(*WATCH) as watcher:
        await_calm(watcher, NAMES)
        watches = audit.requests(user=team.kube.sandbox.user, verb="watch")
        assert watches and {each.namespace for each in watches} == {None}
        team.kube.delete("v1", "ConfigMap", "p1", team.namespace)
        unlabelled = {"metadata": {"labels": {"gitops-tui/project": None}}, "data": {"key": "x"}}
        team.edit("ConfigMap", "p2", unlabelled)
        team.edit("ConfigMap", "p3", {"metadata": {"labels": {"gitops-tui/project": "p4"}}})
        team.kube.wait_for(lambda: (team.value("p1"), team.value("p2")) == ("1", "1"))
        labels = lambda: team.get("ConfigMap", "p3")["metadata"]["labels"]  # noqa: E731
        team.kube.wait_for(lambda: labels()["gitops-tui/project"] == "p3")


def test_with_rights_in_one_namespace_each_project_watches_for_itself(team):
    everything = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    team.kubeconfig = team.kube.kubeconfig_for(everything, team.namespace)
    deploy(team, NAMES)
    with team.spawn(*WATCH) as watcher:
        await_calm(watcher, NAMES)
        team.edit("ConfigMap", "p1", {"data": {"key": "by hand"}})
        team.kube.wait_for(lambda: team.value("p1") == "1")


def test_an_object_that_moves_between_two_of_many_keeps_its_uid(team):
    mover = secret("db", password="correct-horse")
    deploy(team, NAMES)
    team.commit(p0=[config_map("p0"), mover])
    with team.spawn(*WATCH) as watcher:
        await_calm(watcher, NAMES)
        uid = team.uid("Secret", "db")
        team.commit(p0=[config_map("p0")], p5=[config_map("p5"), mover])
        team.kube.wait_for(lambda: team.owner("Secret", "db") == "p5")
        assert team.uid("Secret", "db") == uid


def test_an_object_that_its_new_project_never_took_is_pruned_once_it_leaves_git(team):
    deploy(team, NAMES)
    team.commit(p0=[config_map("p0"), config_map("mover")])
    with team.spawn(*WATCH, "--project", "p0") as watcher:
        await_calm(watcher, ["p0"])
        commit = team.commit(p0=[config_map("p0")], p5=[config_map("mover")])
        watcher.says(f"[p0] in sync at main@{commit[:7]}")
        assert team.value("mover") == "value"
        team.commit(p5=[config_map("p5")])
        team.kube.wait_for(lambda: team.value("mover") is None)


def test_a_replica_that_leaves_moves_its_own_share_and_no_other():
    projects = [f"project-{number}" for number in range(900)]
    before = {name: replica_for(name, ["a", "b", "c"]) for name in projects}
    assert all(250 < list(before.values()).count(replica) < 350 for replica in "abc")
    kept = {name: replica for name, replica in before.items() if replica != "c"}
    assert {name: replica_for(name, ["b", "a"]) for name in kept} == kept


@pytest.mark.slow
def test_replicas_divide_many_projects_and_take_over_a_dead_ones(team):
    names = [f"p{number}" for number in range(DIVIDED_FROM)]
    deploy(team, names)

    def share_of(watcher):
        said = re.findall(r"now syncs (\d+) of", watcher.said())
        return int(said[-1]) if said else len(names)

    def values():
        return [each["data"]["key"] for each in team.list("ConfigMap", labels="gitops-tui/project")]

    with team.spawn(*WATCH) as one, team.spawn(*WATCH) as other:
        team.kube.wait_for(lambda: share_of(one) + share_of(other) == len(names))
        assert min(share_of(one), share_of(other)) > len(names) / 4
        team.kube.wait_for(lambda: time.sleep(0.5) or values() == ["1"] * len(names), 120)
        last = set(re.findall(r"\[(p\d+)\]", other.said().rpartition("now syncs")[2]))
        other.kill()
        team.commit(**{name: [config_map(name, key="2")] for name in sorted(last)[:3]})
        team.kube.wait_for(lambda: share_of(one) == len(names))
        team.kube.wait_for(lambda: time.sleep(0.5) or values().count("2") == 3, 120)
        one.terminate()
        assert one.wait(60) == 0
    assert len(team.list("Lease", labels="gitops-tui/watcher")) == 1  # the dead one's


def test_what_no_commit_changes_is_followed_too(team, tmp_path):
    served, base = tmp_path / "served", Repo(tmp_path / "base")
    served.mkdir()

    def publish(value):
        (served / "map.yaml").write_text(json.dumps(config_map("downloaded", key=value)))
        base.write("map.yaml", config_map("based", key=value))
        base.write("kustomization.yaml", {"resources": ["map.yaml"]})
        base.commit()

    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = {"web": f"http://127.0.0.1:{server.server_port}/map.yaml", "git": base.url}
        for name, url in urls.items():
            team.repo.write(f"{name}/kustomization.yaml", {"resources": [url]})
        team.configure(**{name: {"poll_interval": "0.3s"} for name in urls})
        team.commit()
        publish("1")
        with team.spawn(*WATCH) as watcher:
            await_calm(watcher, urls)
            publish("2")
            team.kube.wait_for(lambda: team.value("downloaded") == team.value("based") == "2")
        server.shutdown()
