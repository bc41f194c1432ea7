"""A release that the real Helm has installed."""

import subprocess

from tests.expand.declaring import write_chart
from tests.support.manifests import workload
from tests.support.site import config_map
from tests.support.team import Team


def test_a_plain_release_is_listed_beside_our_projects(repo, namespace, kube, tool):
    write_chart(repo)
    repo.write("chart/templates/web.yaml", workload("Deployment", "web", 1))
    for _ in range(2):
        words = ["upgrade", "--install", "shop", repo.path / "chart", "-n", namespace]
        command = [tool("helm"), *words, f"--kubeconfig={kube.sandbox.kubeconfig}"]
        subprocess.run(command, check=True, capture_output=True)
    team = Team(repo, namespace, kube).at(".", "-n", namespace)
    repo.git("remote", "add", "origin", repo.url)
    team.commit(own=[config_map("one")])
    team.at("own", "-n", namespace).sync()
    listed = team.listed()
    assert sorted(each["deployed_by"] for each in listed.values()) == ["gitops-tui", "helm"]
    assert listed["shop"]["images"] == ["example.invalid/web:1"]
    chosen = ("--from-cluster", "--project", "shop")
    assert "revision 2 is deployed" in team.run("history", *chosen).expect(0).out
    assert "records no repository" in team.run("plan", *chosen).expect(2).err
    team.run("plan", "--from-cluster").expect(0)
    team.at("chart", "-n", namespace, "--release-name", "shop").sync(
        "--inventory-policy", "adopt_if_no_inventory"
    )
    assert {each["deployed_by"] for each in team.listed().values()} == {"gitops-tui"}
