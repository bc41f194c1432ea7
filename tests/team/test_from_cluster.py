"""`list` and `--from-cluster`, on a bastion with no clone."""

import json

import pytest

from core.records.actor import this_user
from tests.support.charts import facts, write_chart
from tests.support.manifests import workload
from tests.support.site import config_map


def test_list_says_what_runs(team, kube, audit, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_ACTOR", "octocat")
    team.configure(web={}, sick={})
    commit = team.commit(
        web=[workload("Deployment", "web")], sick=[workload("Deployment", "sick", outcome="crash")]
    )
    team.sync("--no-wait")
    wanted = {"web": "healthy", "sick": "degraded"}
    kube.wait_for(lambda: {n: p["health"] for n, p in team.listed().items()} == wanted)
    web = team.listed()["web"]
    assert web.pop("when") and web.pop("repository").startswith("commit:")
    assert web == {
        "name": "web",
        "context": "sandbox",
        "namespace": team.namespace,
        "deployed_by": "gitops-tui",
        "path": "web",
        "revision": commit,
        "result": "succeeded",
        "who": "octocat@github",
        "health": "healthy",
        "images": ["example.invalid/web:1"],
    }


def test_its_requests_do_not_grow_with_the_projects(team, kube, audit):
    def requests(count):
        team.configure(**{f"p{n}": {} for n in range(count)})
        team.commit(**{f"p{n}": [config_map(f"c{n}")] for n in range(count)})
        team.sync()
        before = len(audit.requests(user=kube.sandbox.user))
        assert len(team.listed()) == count
        return len(audit.requests(user=kube.sandbox.user)) - before

    assert 0 < requests(1) == requests(6)


def test_rights_in_one_namespace_and_several_contexts(team, kube):
    team.configure(shop={})
    team.commit(shop=[config_map("c")])
    team.sync()
    viewer = kube.kubeconfig_for("view", team.namespace)
    assert "-n A,B" in team.run("list", kubeconfig=viewer).expect(2).err
    assert team.listed(kubeconfig=viewer)["shop"]["health"] == "healthy"
    both = team.run("list", "-n", team.namespace, "--context", "sandbox,gone", "-o", "json").expect(
        2
    )
    document = json.loads(both.out)
    assert ([p["name"] for p in document["projects"]], document["errors"][0]["context"]) == (
        ["shop"],
        "gone",
    )


@pytest.mark.parametrize("how", ["config", "folder", "chart"])
def test_a_recipe_is_enough_to_plan_sync_and_roll_back(team, how):
    def release(value):
        if how != "chart":
            return team.commit(shop=[config_map("c", key=value)])
        team.repo.write("prod.yaml", {"size": value})
        return write_chart(team.repo, facts("c", key=".Values.size"), folder="shop")

    release("1")
    if how == "config":
        team.configure(shop={"context": "sandbox"}, other={})
        team.commit(other=[config_map("other")])
    values = ("-f", team.repo.path / "prod.yaml") * (how == "chart")
    (team if how == "config" else team.at("shop", "-n", team.namespace, *values)).sync()
    bastion = team.called("my-eu").at(".", "-n", team.namespace, "--project", "shop")
    assert bastion.actions("--from-cluster", code=0) == {}
    release("2")
    bastion.sync("--from-cluster")
    assert team.value("c") == "2"
    team.repo.write("gitops-tui.yaml", "gitops: [")
    team.repo.write("shop/broken.yaml", "kind: [")
    team.commit()
    bastion.run("rollback", "--from-cluster", "--yes").expect(0)
    assert team.value("c") == "1"


def test_a_recorded_host_is_not_trusted(team):
    team.repo.git("remote", "add", "origin", "ssh://git@127.0.0.1:1/shop")
    team.configure(shop={})
    team.commit(shop=[config_map("c")])
    team.sync()
    chosen = ("--from-cluster", "-n", team.namespace)
    assert "--trust-host 127.0.0.1" in team.run("plan", *chosen).expect(2).err
    assert "succeeded" in team.run("history", *chosen).expect(0).out
    team.run("retire", *chosen, "--yes").expect(0)
    assert team.value("c") is None


@pytest.mark.parametrize(
    ("variables", "who"),
    [
        ({"GITLAB_CI": "true", "GITLAB_USER_LOGIN": "ann"}, "ann@gitlab"),
        ({"JENKINS_URL": "http://ci", "BUILD_USER_ID": "bob"}, "bob@jenkins"),
        ({"GITHUB_ACTIONS": "1", "GITHUB_ACTOR": "a", "GITHUB_TRIGGERING_ACTOR": "b"}, "b@github"),
    ],
)
def test_the_actor_of_a_ci_job(variables, who, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert this_user() == who
