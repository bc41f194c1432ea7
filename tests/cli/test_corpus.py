"""Public repositories, synced whole to an empty cluster."""

import pytest

from core.sandbox import Sandbox
from tests.support.kube import Kube
from tests.support.site import Site
from tests.support.tools import needs_kubernetes


@pytest.fixture(scope="module")
def empty_kube(corpus, tools_on_path):
    with Sandbox() as sandbox:
        yield Kube(sandbox)


def copy_of(folder, repo, kube):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        repo.write(file.relative_to(folder), file.read_bytes())
    repo.commit()
    return Site(repo, kube.create_namespace(), kube)


@pytest.mark.slow
def test_kube_prometheus(corpus, repo, empty_kube):
    needs_kubernetes(30, "the policy that keeps an APIService available in the sandbox")
    site = copy_of(corpus / "kube-prometheus/manifests", repo, empty_kube)
    assert "131 created" in site.sync().out
    assert site.actions(code=0) == {}
    assert "131 unchanged" in site.sync("--dry-run").out

    repo.remove("prometheus-roleSpecificNamespaces.yaml")
    spaces = {
        (t["action"], t["kind"], t["namespace"])
        for t in site.plan()["tasks"]
        if t["action"] != "unchanged"
    }
    assert spaces == {("prune", "Role", name) for name in ("default", "kube-system", "monitoring")}
    assert "Done: 3 pruned, 128 unchanged" in site.sync().out

    file = repo.path / "grafana-deployment.yaml"
    file.write_text(file.read_text().replace("replicas: 1", "replicas: 2"))
    changes = [change for task in site.plan(code=1)["tasks"] for change in task["changes"]]
    assert [(each["path"], each["desired"]) for each in changes] == [("spec.replicas", 2)]


@pytest.mark.parametrize(
    ("name", "overlay"),
    [
        ("podinfo", "deploy/overlays/dev"),
        ("podinfo", "deploy/overlays/production"),
        ("podinfo", "charts/podinfo"),
        ("microservices-demo", "kustomize"),
    ],
)
@pytest.mark.slow
def test_overlays_and_a_chart(corpus, repo, empty_kube, name, overlay):
    site = copy_of(corpus / name, repo, empty_kube)
    repo.path /= overlay
    assert "created" in site.sync().out
    site.plan(code=0)
    assert "In sync" in site.sync("--dry-run").out
