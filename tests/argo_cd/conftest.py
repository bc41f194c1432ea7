"""These tests run the real Argo CD, in a network namespace of their own: make argo-cd."""

import pytest

from tests.argo_cd.apps import App
from tests.expand.argo_cases import CLUSTERS
from tests.expand.declaring import settings
from tests.support.argo_cd import ArgoCD, labelled
from tests.support.loopback_only import is_isolated

collect_ignore_glob = [] if is_isolated() else ["test_*.py"]


@pytest.fixture(scope="session")
def argo(kube, tmp_path_factory):
    with ArgoCD(kube, tmp_path_factory.mktemp("argo")) as running:
        running.start()
        yield running


@pytest.fixture(scope="session")
def argo_api(argo):
    """With two more clusters for the generators, which nothing is deployed to."""
    for each in CLUSTERS:
        data = {"server": each.argo_destinations[0], "config": "{}"}
        secret = settings(each.name, "argocd", "Secret", **data)
        secret["stringData"]["name"] = each.name
        argo.kube.apply(
            labelled(secret, each.labels | {"argocd.argoproj.io/secret-type": "cluster"})
        )
    argo.start_api()
    return argo


@pytest.fixture
def app(repo, namespace, argo):
    yield (own := App(repo, namespace, argo))
    own.remove()
