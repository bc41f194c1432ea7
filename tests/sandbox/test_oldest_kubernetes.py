"""A short run on the oldest version that we claim. `make test-kubernetes` is the long one."""

import pytest

from core.sandbox import Sandbox
from core.tools.kubernetes_versions import RELEASES
from tests.support.kube import Kube
from tests.support.manifests import manifest, workload
from tests.support.site import Site, config_map, definition, hook, secret
from tests.support.tools import lend_kubernetes


@pytest.fixture
def oldest(repo, tools_on_path):
    lend_kubernetes(RELEASES[0])
    with Sandbox(kubernetes_version=RELEASES[0]) as sandbox:
        kube = Kube(sandbox)
        assert kube.request("GET", "/version")["minor"].rstrip("+") == RELEASES[0].split(".")[1]
        yield Site(repo, kube.create_namespace(), kube)


def test_a_project_is_synced_healed_refused_and_pruned(oldest):
    widget = manifest("example.test/v1", "Widget", "w", spec={"size": 1})
    kept = [definition("example.test"), widget, workload("Deployment", "web", 1)]
    kept += [secret("login", password="first-canary"), hook("migrate")]
    oldest.deploy(*kept, config_map("old"))
    assert oldest.get("Deployment", "web")["status"]["readyReplicas"] == 1
    assert oldest.get("Job", "migrate")["status"]["succeeded"] == 1
    oldest.plan(code=0)

    oldest.commit(*kept, config_map("old"), manifest("v1", "ConfigMap", "typo", dtaa={}))
    assert "dtaa" in oldest.sync(code=1).text
    assert oldest.get("ConfigMap", "typo") is None

    oldest.edit("Secret", "login", {"stringData": {"password": "second-canary"}})
    oldest.commit(*kept)
    actions = oldest.actions()
    assert (actions["Secret/login"], actions["ConfigMap/old"]) == ("update", "prune")
    assert "canary" not in oldest.sync().text
    assert oldest.get("ConfigMap", "old") is None
    oldest.plan(code=0)
    assert len(oldest.history()) == 2
