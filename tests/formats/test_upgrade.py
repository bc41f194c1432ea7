"""What the earlier releases themselves synced goes on under this one."""

import subprocess

import pytest

from tests.conftest import ROOT
from tests.support.approvers import entry, make_key
from tests.support.charts import facts, write_chart
from tests.support.cli import run_cli
from tests.support.manifests import workload
from tests.support.site import config_map, secret
from tests.support.team import Team

FIRST, SECOND = (
    "55cf134cd148ad6f1c78947da7a69ac7d91e3260",
    "a7bfb9f6846fe9d0ffc1f651bde9a8e61c9b8d89",
)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """release(commit)(team, *words) runs that release's own code."""

    def unpacked(commit):
        folder = tmp_path_factory.mktemp("release")
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this clone lacks the commit {commit[:7]}")
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

        def run(team, *words):
            done = run_cli(*team.words(*words), env={"PYTHONPATH": folder})
            assert done.returncode == 0, done.stderr

        return run

    return unpacked


@pytest.mark.parametrize("commit", [FIRST, SECOND], ids=["0.1.0", "0.2.0"])
def test_its_projects_are_in_sync_and_keep_their_history(release, commit, repo, namespace, kube):
    old, team = release(commit), Team(repo, namespace, kube)
    write_chart(
        repo,
        facts('"{{ .Release.Name }}"', key=".Values.size"),
        folder="chart",
        name="blue" if commit == FIRST else "shop",
    )
    team.configure(shop={})
    chart = team.at("chart", "-n", namespace, *["--release-name", "blue"] * (commit == SECOND))
    for value in "12":
        team.commit(
            shop=[
                workload("Deployment", "web"),
                secret("db", key="correct-horse"),
                config_map("c", key=value),
            ]
        )
        old(team, "sync", "--yes")
    old(chart, "sync", "--yes")
    assert "gitops-tui/recipe" not in str(team.list("ConfigMap"))
    before = (
        team.get("Deployment", "web")["metadata"]["generation"],
        team.list("Pod"),
        team.uid("ConfigMap", "blue"),
    )

    listed = team.listed()
    assert (listed["shop"]["health"], listed["shop"]["result"]) == ("healthy", "succeeded")
    assert (team.actions(code=0), chart.actions(code=0)) == ({}, {})
    assert (len(team.history()), len(chart.history())) == (2, 1)
    team.sync(), chart.sync()
    team.at("chart", "-n", namespace, "--release-name", "green").sync()
    after = (
        team.get("Deployment", "web")["metadata"]["generation"],
        team.list("Pod"),
        team.uid("ConfigMap", "blue"),
    )
    assert after == before
    team.run("rollback", "--yes").expect(0)
    assert team.value("c") == "1"


def test_its_rules_freezes_and_saved_plans_hold(release, repo, namespace, kube, tmp_path):
    old, prod = release(SECOND), Team(repo, namespace, kube).called("prod-eu")
    repo.write("approvers", entry("ann", key := make_key(tmp_path, "ann")))
    rule = {"name": "prod-*", "approvals": 1, "approvers_file": "approvers"}
    prod.configure(shop={}, contexts=[rule])
    prod.commit(shop=[config_map("c", key="1")])
    old(prod, "approve", "--yes", "--key", key)
    old(prod, "sync", "--yes")
    old(prod, "freeze", "--reason", "audit")

    mine = prod.called("my-eu")
    plan = mine.plan(code=0)
    assert (plan["approvals"]["needed"], plan["freeze"]["reason"]) == (1, "audit")
    mine.sync()
    mine.run("freeze", "--lift").expect(0)
    prod.commit(shop=[config_map("c", key="2")])
    assert "0 of 1 approval" in mine.sync(code=1).err
    old(prod, "approve", "--yes", "--key", key)
    with pytest.raises(AssertionError):  # it exits 1, since there are differences
        old(prod, "plan", "--out", tmp_path / "saved")
    prod.run("sync", "--plan", tmp_path / "saved").expect(0)
    assert (prod.value("c"), prod.history()[0]["signers"]) == ("2", ["ann"])
